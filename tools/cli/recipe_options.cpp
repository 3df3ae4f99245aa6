#include "tools/cli/options.h"

namespace gaussid::cli {
namespace {

/// A function that notes a change to that field.
template <class Settings, class Field>
std::function<void(const Field&)> changing(Arguments& a, Field Settings::*field) {
  return [&a, field](const Field& given) {
    if constexpr (std::is_same_v<Settings, DescriptorOptions>) {
      a.descriptor_changes.emplace_back([field, given](DescriptorOptions& options) { options.*field = given; });
    } else if constexpr (std::is_same_v<Settings, XqdaOptions>) {
      a.recipe_changes.emplace_back([field, given](Recipe& recipe) { recipe.xqda.*field = given; });
    } else {
      a.recipe_changes.emplace_back([field, given](Recipe& recipe) { recipe.*field = given; });
    }
  };
}

}  // namespace

Options& Options::descriptor() {
  group_ = "Descriptor";
  choice<Preset>("--preset", "The most accurate recipe; other options override it",
                 [&a = a_](Preset preset) { a.preset = preset; });
  choice<Descriptor>("--descriptor", "Default: gog", changing(a_, &DescriptorOptions::descriptor));
  on<std::string>("--color", "LIST", "Any of rgb,lab,hsv,nrng. Default: all",
                  [change = changing(a_, &DescriptorOptions::colors)](const std::string& list) {
                    std::vector<ColorSpace> spaces;
                    for (const std::string& name : comma_list(list)) spaces.push_back(parse<ColorSpace>(name));
                    change(spaces);
                  });
  choice<ScaleNorm>("--scale-norm", "The levels that are scaled to determinant 1. Default: both",
                    changing(a_, &DescriptorOptions::scale_norm));
  on<std::string>("--size", "HxW", "Images are resized to this. Default: 128x48",
                  [height = changing(a_, &DescriptorOptions::height),
                   width = changing(a_, &DescriptorOptions::width)](const std::string& text) {
                    const std::pair<int, int> size = number_pair(text, 'x', "HxW, such as 128x48");
                    height(size.first);
                    width(size.second);
                  });
  on<int>("--patch", "K", "Side of a patch: odd, at least 3. Default: 5", changing(a_, &DescriptorOptions::patch));
  on<int>("--stride", "P", "Distance between patches. Default: 2", changing(a_, &DescriptorOptions::stride));
  on<int>("--strips", "G", "Overlapping horizontal regions. Default: 7", changing(a_, &DescriptorOptions::strips));
  on<double>("--epsilon", "E", "Share of a covariance's trace added to its diagonal. Default: 0.001",
             changing(a_, &DescriptorOptions::epsilon));
  flag("--mirror,!--no-mirror", "Average each descriptor with its mirror image's",
       changing(a_, &DescriptorOptions::mirror));
  return *this;
}

Options& Options::recipe() {
  group_ = "Model";
  choice<Norm>("--norm", "Default: e-l2; none where nothing is trained", changing(a_, &Recipe::norm));
  choice<Method>("--method", "Default: xqda", changing(a_, &Recipe::method));
  choice<Distance>("--distance", "Default: squared with xqda, else euclidean", changing(a_, &Recipe::distance));
  flag("--per-strip,!--no-per-strip", "Normalize each strip of a block by itself", changing(a_, &Recipe::per_strip));
  on<double>("--hubness", "S", "Move vectors in crowded parts of the space outward; 1 suits. Default: 0",
             changing(a_, &Recipe::hubness));
  return xqda();
}

Options& Options::xqda() {
  group_ = "Model";
  choice<Solver>("--solver", "svd reproduces published tables. Default: eig", changing(a_, &XqdaOptions::solver));
  on<int>("--components", "N", "Keep at most this many directions. Default: all that separate identities",
          changing(a_, &XqdaOptions::components));
  on<double>("--min-ratio", "T", "Keep directions with T times the variance between identities as within. Default: 1",
             changing(a_, &XqdaOptions::min_ratio));
  return on<double>("--ridge", "R", "XQDA's regularizer. Default: 0.001", changing(a_, &XqdaOptions::ridge));
}

}  // namespace gaussid::cli
