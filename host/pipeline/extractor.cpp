#include "gaussid/extractor.h"

#include "gaussid/gray.h"
#include "gaussid/on_device.h"
#include "host/core/parallel.h"
#include "host/descriptor/describers.h"
#include "host/face/face_describer.h"
#include "host/image/codecs.h"
#include "host/pipeline/embedder.h"
#include "kernels/devices.h"

namespace gaussid {

using ImageReader = std::function<std::optional<Image>(Index)>;

struct Extractor::State {
  DescriptorOptions options;
  Index descriptor_length, length;
  Way way;
  FaceDescriber describe_face;         ///< In place of the way's describer.
  std::unique_ptr<Embedder> embedder;  ///< Null if the way does all that the model asks.

  State(const DescriptorOptions& descriptor, const ComputeOptions& compute, Index images,
        const cuda::Compaction* compaction)
      : options(descriptor), descriptor_length(length_of(blocks_of(descriptor))), length(descriptor_length) {
    if (!is_face_descriptor(options.descriptor)) {
      way = choose_way(options, compute, images, compaction);
      return;
    }
    choose_gpus(compute, false);  // Refuses a GPU that is asked for and missing.
    describe_face = make_face_describer(options);
    way.name = "cpu single";
  }

  Index image_bytes() const { return Index{3} * options.height * options.width; }

  void describe(const std::uint8_t* pixels, FloatRows rows) const {
    // Small jobs are cut finer, so that every thread gets a part.
    const Index size = way.device == Device::cpu
                           ? std::min(way.describer->batch_size(), pieces(rows.rows(), thread_count()))
                           : way.describer->batch_size();
    parallel_ranges(rows.rows(), std::max<Index>(size, 1), [&](Range range) {
      way.describer->describe(pixels + range.first * image_bytes(), rows.row_range(range.first, range.count));
    });
  }

  /// Cropped, and resized unless the way does that.
  Image prepared(Image image) const {
    check_image(image);
    if (options.crop) image = crop(image, foreground_box(gray_levels(image)));
    if (way.resizes(image)) return {image.height, image.width, std::move(image.rgb)};
    return resize(std::move(image), options.height, options.width);
  }

  void describe(const ImageReader& read, Index first, FloatRows rows) const {
    if (way.tuned != nullptr) {
      std::vector<Image> images(rows.rows());
      parallel_for(rows.rows(), [&](Index i) {
        std::optional<Image> image = read(first + i);
        images[i] = image ? prepared(std::move(*image)) : blank_image(options.height, options.width);
      });
      return way.tuned->describe(images, rows);
    }
    const Matrix<std::uint8_t> pixels(describe_face ? 0 : rows.rows(), image_bytes());
    parallel_for(rows.rows(), [&](Index i) {
      std::optional<Image> image = read(first + i);
      if (!image) return;
      if (describe_face) return describe_face(face_levels(*image, options), rows.row(i));
      image = prepared(std::move(*image));
      std::copy(image->rgb.begin(), image->rgb.end(), pixels.row(i).begin());
    });
    if (!describe_face) describe(pixels.data(), rows);
  }

  /// Fills the rows in batches, from describe_range(first row, rows for its descriptors).
  void fill(FloatRows rows, Index batch, const std::function<void(Index, FloatRows)>& describe_range) const {
    if (rows.cols() != length) throw Error("the output's rows are not as long as the extractor's");
    parallel_ranges(rows.rows(), batch, [&](Range range) {
      const FloatRows out = rows.row_range(range.first, range.count);
      if (!embedder || way.compacts) {
        describe_range(range.first, out);
        if (embedder) embedder->finish(out);
        return;
      }
      const Matrix<float> descriptors(range.count, descriptor_length);
      describe_range(range.first, descriptors);
      embedder->embed(descriptors, out);
    });
  }
};

Extractor::Extractor(const DescriptorOptions& options, const ComputeOptions& compute, Index images)
    : state_(std::make_shared<State>(options, compute, images, nullptr)) {}

Extractor::Extractor(const Model& model, const ComputeOptions& compute, Index images) {
  if (!model.input.descriptor) throw Error("the model was trained on foreign features, so it cannot take images");
  cuda::Compaction compaction{model.normalizer.mean, model.normalizer.norm != Norm::none, model.projection.directions};
  const bool finishable = model.hubness.strength == 0;
  if (finishable) {
    compaction.center = model.projection.center;
    compaction.unit_rows = model.distance == Distance::cosine;
  }
  const bool compactable =
      has_projection(model.method) && model.normalizer.norm != Norm::i_l2 && !model.normalizer.per_strip;
  const auto state =
      std::make_shared<State>(*model.input.descriptor, compute, images, compactable ? &compaction : nullptr);
  ComputeOptions after = compute;
  if (state->way.compacts || state->way.device == Device::cpu) after.device = Device::cpu;
  state->length = model.length();
  if (!state->way.compacts || !finishable) state->embedder = std::make_unique<Embedder>(model, after, images);
  state_ = state;
}

void Extractor::extract(const std::uint8_t* pixels, FloatRows rows) const {
  const State& state = *state_;
  const auto start_of = [&](Index i) { return pixels + i * state.image_bytes(); };
  state.fill(rows, batch_size(), [&](Index first, FloatRows out) {
    if (!state.describe_face) return state.describe(start_of(first), out);
    parallel_for(out.rows(), [&](Index i) {
      const Image image{options().height, options().width, {start_of(first + i), start_of(first + i + 1)}};
      state.describe_face(gray_levels(image), out.row(i));
    });
  });
}

void Extractor::extract(const ImageReader& read, FloatRows rows) const {
  state_->fill(rows, batch_size(), [&](Index first, FloatRows out) { state_->describe(read, first, out); });
}

Matrix<float> Extractor::extract(std::span<const Image> images) const {
  Matrix<float> rows(std::ssize(images), length());
  extract([&](Index i) { return images[i]; }, rows);
  return rows;
}

bool Extractor::stays_on_device() const { return state_->way.tuned != nullptr && !state_->embedder && !options().crop; }

bool Extractor::extract_on_device(const DeviceImages& images, FloatRows device_rows) const {
  if (!stays_on_device() || !state_->way.tuned->can_resize(images.height, images.width)) return false;
  state_->way.tuned->describe(images, device_rows);
  return true;
}

const DescriptorOptions& Extractor::options() const { return state_->options; }
Index Extractor::length() const { return state_->length; }
Device Extractor::device() const { return state_->way.device; }
const std::string& Extractor::way() const { return state_->way.name; }

Index Extractor::batch_size() const {
  constexpr Index kSmallest = 32, kMostPixelBytes = 32 << 20;
  const Index wanted = std::max(state_->describe_face ? 1 : state_->way.describer->batch_size(),
                                state_->embedder ? state_->embedder->batch_size() : kSmallest);
  return std::min(wanted, pieces(kMostPixelBytes, state_->image_bytes()));
}

}  // namespace gaussid
