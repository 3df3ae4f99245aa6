#include "gaussid/pictures.h"

#include <fmt/core.h>

#include <atomic>

#include "gaussid/gray.h"
#include "host/core/vectors.h"
#include "host/face/face_describer.h"
#include "host/image/codecs.h"
#include "host/image/stretch.h"
#include "host/io/folder_draft.h"
#include "host/pipeline/row_maker.h"

namespace gaussid {
namespace {

/// Pictures in a new folder, where they appear only once all are made. Any thread may add.
class Album {
 public:
  explicit Album(const fs::path& folder) : draft_(folder) {}

  void add(const std::string& name, const Image& image) {
    const fs::path path = draft_.path() / (name + ".png");
    fs::create_directories(path.parent_path());
    const std::vector<std::uint8_t> bytes = encode_png(image);
    File::open_for_writing(path).write(0, bytes.data(), std::ssize(bytes));
    ++count_;
  }

  Index finish() {
    draft_.commit();
    return count_;
  }

 private:
  FolderDraft draft_;
  std::atomic<Index> count_ = 0;
};

/// Numbered, since images of different folders share names.
std::string picture_name(const Dataset& images, Index sample) {
  constexpr std::size_t kLongestPart = 100;
  const fs::path path = images.samples[sample].path;
  return fmt::format("{}-{}-{}", sample + 1, path.parent_path().filename().string().substr(0, kLongestPart),
                     path.stem().string().substr(0, kLongestPart));
}

Image stretched(ConstFloatRows values, std::pair<float, float> range) {
  const Matrix<float> levels = Matrix<float>::copy_of(values);
  stretch(levels, range);
  return gray_image(levels);
}

/// Zero becomes middle gray, and the largest magnitude black or white.
Image signed_picture(ConstFloatRows values) {
  const auto [low, high] = level_range(values);
  const float largest = std::max({-low, high, 1e-30F});
  return stretched(values, {-largest, largest});
}

Image level_picture(ConstFloatRows levels) {
  const auto range = level_range(levels);
  return is_faint(range) ? stretched(levels, range) : gray_image(levels);
}

void add_reconstructions(Album& album, const Model& model, const Dataset& images, const ComputeOptions& compute) {
  if (model.normalizer.norm != Norm::none)
    throw Error("a model with a norm reconstructs no gray levels; train it with --norm none");
  const DescriptorOptions& options = *model.input.descriptor;
  const RowMaker maker(images, model.input, &model, compute, images.size());
  maker.for_each_batch(images.size(), [&](Index, Range range) {
    const Matrix<float> vectors(range.count, model.length());
    for (const auto& [row, message] : maker.make(indices(range.count, range.first), vectors)) throw Error(message);
    const Matrix<float> pixels = reconstruct(model, vectors);
    parallel_for(range.count, [&](Index i) {
      album.add("reconstructed/" + picture_name(images, range.first + i),
                level_picture({pixels.row(i).data(), options.height, options.width}));
    });
  });
}

}  // namespace

Index write_model_pictures(const Model& model, const Dataset* images, const fs::path& folder,
                           const ComputeOptions& compute) {
  const std::optional<DescriptorOptions>& options = model.input.descriptor;
  if (!options || options->descriptor != Descriptor::pixels || !has_projection(model.method)) {
    throw Error(
        "only a projection of pixels can be shown; train the model with --descriptor pixels and a method such as pca");
  }
  Album album(folder);
  if (images != nullptr) add_reconstructions(album, model, *images, compute);
  const Projection& projection = model.projection;
  if (!projection.mean.empty() && model.normalizer.norm == Norm::none) {
    album.add("mean", level_picture({projection.mean.data(), options->height, options->width}));
  }
  parallel_for(projection.directions.rows(), [&](Index i) {
    // A direction of 2DPCA is one line, which is repeated down the picture.
    const Index stride = model.method == Method::two_d_pca ? 0 : options->width;
    album.add(fmt::format("basis/{:03}", i + 1),
              signed_picture({projection.directions.row(i).data(), options->height, options->width, stride}));
  });
  return album.finish();
}

Index write_vessel_pictures(const DescriptorOptions& options, const Dataset& images, const fs::path& folder) {
  if (!images.images) throw Error(images.name + " holds features, and pictures need images");
  const DescriptorOptions sized = *kind_of(images, options).descriptor;
  Album album(folder);
  parallel_for(images.size(), [&](Index sample) {
    int stage = 0;
    for (const auto& [name, picture] : vessel_pictures(face_levels(images.image(sample), sized), sized.vessels)) {
      album.add(fmt::format("{}/{}-{}", picture_name(images, sample), ++stage, name), picture);
    }
  });
  return album.finish();
}

}  // namespace gaussid
