#include <fmt/core.h>

#include <cmath>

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
    } else if constexpr (std::is_same_v<Settings, FisherOptions>) {
      a.recipe_changes.emplace_back([field, given](Recipe& recipe) { recipe.fisher.*field = given; });
    } else {
      a.recipe_changes.emplace_back([field, given](Recipe& recipe) { recipe.*field = given; });
    }
  };
}

std::string option_named(std::string setting) {
  std::replace(setting.begin(), setting.end(), '_', '-');
  return "--" + setting;
}

template <class T>
std::function<void(const T&)> changing_face_option(Arguments& a, const std::string& setting) {
  return [&a, setting](const T& given) {
    a.descriptor_changes.emplace_back([setting, given](DescriptorOptions& options) {
      for_each_face_option(
          options, [&]<class Field>(Descriptor owner, const std::string& name, Field& field, const char*) {
            if (name != setting) return;
            if (owner != options.descriptor)
              throw OptionError(fmt::format("{} needs --descriptor {}", option_named(name), name_of(owner)));
            field = static_cast<Field>(given);
          });
    });
  };
}

/// The same for an option that only the Gaussian descriptors have.
template <class Field>
std::function<void(const Field&)> changing_gaussian(Arguments& a, Field DescriptorOptions::*field) {
  return [&a, field](const Field& given) {
    a.descriptor_changes.emplace_back([field, given](DescriptorOptions& options) {
      if (is_face_descriptor(options.descriptor)) {
        throw OptionError(fmt::format(
            "--color, --scale-norm, --patch, --stride, --strips and --epsilon do not apply to descriptor {}",
            name_of(options.descriptor)));
      }
      options.*field = given;
    });
  };
}

Components components_of(double number) {
  if (number > 0 && number < 1) return {.share = number};
  if (number == std::floor(number) && std::abs(number) < 1e9) return {static_cast<int>(number)};
  throw OptionError(fmt::format("{} is neither a count nor a share between 0 and 1", number));
}

}  // namespace

Options& Options::descriptor() {
  group_ = "Descriptor";
  choice<Preset>("--preset", "The most accurate recipe for persons or for faces; other options override it",
                 [&a = a_](Preset preset) { a.preset = preset; });
  choice<Descriptor>("--descriptor", "Default: gog", [&a = a_](Descriptor descriptor) { a.descriptor = descriptor; });
  on<std::string>("--color", "LIST", "Any of rgb,lab,hsv,nrng. Default: all",
                  [change = changing_gaussian(a_, &DescriptorOptions::colors)](const std::string& list) {
                    std::vector<ColorSpace> spaces;
                    for (const std::string& name : comma_list(list)) spaces.push_back(parse<ColorSpace>(name));
                    change(spaces);
                  });
  choice<ScaleNorm>("--scale-norm", "The levels that are scaled to determinant 1. Default: both",
                    changing_gaussian(a_, &DescriptorOptions::scale_norm));
  on<std::string>("--size", "HxW",
                  "Images are resized to this. Default: 128x48; for face descriptors, the first image's",
                  [height = changing(a_, &DescriptorOptions::height),
                   width = changing(a_, &DescriptorOptions::width)](const std::string& text) {
                    const std::pair<int, int> size = number_pair(text, 'x', "HxW, such as 128x48");
                    height(size.first);
                    width(size.second);
                  });
  on<int>("--patch", "K", "Side of a patch: odd, at least 3. Default: 5",
          changing_gaussian(a_, &DescriptorOptions::patch));
  on<int>("--stride", "P", "Distance between patches. Default: 2", changing_gaussian(a_, &DescriptorOptions::stride));
  on<int>("--strips", "G", "Overlapping horizontal regions. Default: 7",
          changing_gaussian(a_, &DescriptorOptions::strips));
  on<double>("--epsilon", "E", "Share of a covariance's trace added to its diagonal. Default: 0.001",
             changing_gaussian(a_, &DescriptorOptions::epsilon));
  flag("--mirror,!--no-mirror", "Average each descriptor with its mirror image's",
       changing(a_, &DescriptorOptions::mirror));
  flag("--crop,!--no-crop", "Cut each image to the bounding box of its warm region first",
       changing(a_, &DescriptorOptions::crop));
  group_ = "Face descriptors";
  const DescriptorOptions defaults;
  for_each_face_option(defaults, [&]<class T>(Descriptor, const std::string& name, T standard, const char* help) {
    const std::string option = option_named(name);
    if constexpr (std::is_same_v<T, bool>) {
      flag(fmt::format("{},!--no-{}", option, option.substr(2)), help, changing_face_option<bool>(a_, name));
    } else {
      on<T>(option, std::is_same_v<T, int> ? "N" : "X", fmt::format("{}. Default: {}", help, standard),
            changing_face_option<T>(a_, name));
    }
  });
  return *this;
}

Options& Options::recipe() {
  group_ = "Model";
  choice<Norm>(
      "--norm",
      "Default: e-l2; none where nothing is trained, and for face descriptors and foreign features without xqda",
      changing(a_, &Recipe::norm));
  choice<Method>("--method", "Default: xqda; none for vessels", changing(a_, &Recipe::method));
  choice<Distance>("--distance", "Default: the method's own, or without one the descriptor's",
                   changing(a_, &Recipe::distance));
  flag("--per-strip,!--no-per-strip", "Normalize each strip of a block by itself", changing(a_, &Recipe::per_strip));
  on<double>("--hubness", "S", "Move vectors in crowded parts of the space outward; 1 suits. Default: 0",
             changing(a_, &Recipe::hubness));
  on<double>("--shrinkage", "S",
             "fisher adds S times its mean eigenvalue to the scatter within identities. Default: 0.1",
             changing(a_, &FisherOptions::shrinkage));
  flag("--textbook", "fisher as first published: PCA to images minus identities, no shrinkage, Euclidean distance",
       changing(a_, &FisherOptions::textbook));
  on<int>("--prototypes", "Q", "For each identity. Default: 2", changing(a_, &Recipe::prototypes));
  return xqda();
}

Options& Options::xqda() {
  group_ = "Model";
  choice<Solver>("--solver", "svd reproduces published tables. Default: eig", changing(a_, &XqdaOptions::solver));
  on<double>("--components", "N|SHARE",
             "Keep at most N directions, or a share of the variance such as 0.9. Default: the method's own rule",
             [all = changing(a_, &Recipe::components), count = changing(a_, &XqdaOptions::components)](double number) {
               all(components_of(number));
               count(components_of(number).count);
             });
  on<double>("--min-ratio", "T", "Keep directions with T times the variance between identities as within. Default: 1",
             changing(a_, &XqdaOptions::min_ratio));
  return on<double>("--ridge", "R", "XQDA's regularizer. Default: 0.001", changing(a_, &XqdaOptions::ridge));
}

}  // namespace gaussid::cli
