#include "gaussid/extractor.h"

#include "host/core/parallel.h"
#include "host/descriptor/describers.h"
#include "host/pipeline/embedder.h"

namespace gaussid {

struct Extractor::State {
  DescriptorOptions options;
  Index descriptor_length = 0, length = 0;
  Way way;
  std::unique_ptr<Embedder> embedder;

  void describe(const std::uint8_t* pixels, FloatRows rows) const {
    // Small jobs are cut finer, so that every thread gets a part.
    const Index size = way.device == Device::cpu
                           ? std::min(way.describer->batch_size(), pieces(rows.rows(), thread_count()))
                           : way.describer->batch_size();
    parallel_ranges(rows.rows(), std::max<Index>(size, 1), [&](Range range) {
      way.describer->describe(pixels + range.first * image_bytes(), rows.row_range(range.first, range.count));
    });
  }

  Index image_bytes() const { return Index{3} * options.height * options.width; }
};

Extractor::Extractor(const DescriptorOptions& options, const ComputeOptions& compute, Index images) {
  const Index length = length_of(blocks_of(options));
  state_ = std::make_shared<State>(State{options, length, length, choose_way(options, compute, images), nullptr});
}

Extractor::Extractor(const Model& model, const ComputeOptions& compute, Index images) {
  if (!model.input.descriptor) throw Error("the model was trained on foreign features, so it cannot take images");
  const cuda::Compaction compaction{model.normalizer.mean, model.normalizer.norm != Norm::none,
                                    model.projection.directions};
  const bool compactable =
      model.method != Method::none && model.normalizer.norm != Norm::i_l2 && !model.normalizer.per_strip;
  Way way = choose_way(*model.input.descriptor, compute, images, compactable ? &compaction : nullptr);
  ComputeOptions after = compute;
  if (way.compacts || way.device == Device::cpu) after.device = Device::cpu;
  state_ = std::make_shared<State>(State{*model.input.descriptor, length_of(model.input.blocks), model.length(),
                                         std::move(way), std::make_unique<Embedder>(model, after, images)});
}

void Extractor::extract(const std::uint8_t* pixels, FloatRows rows) const {
  const State& state = *state_;
  if (rows.cols() != state.length) throw Error("the output's rows are not as long as the extractor's");
  if (!state.embedder || state.way.compacts) {
    state.describe(pixels, rows);
    if (state.embedder) state.embedder->finish(rows);
    return;
  }
  parallel_ranges(rows.rows(), batch_size(), [&](Range range) {
    const Matrix<float> descriptors(range.count, state.descriptor_length);
    state.describe(pixels + range.first * state.image_bytes(), descriptors);
    state.embedder->embed(descriptors, rows.row_range(range.first, range.count));
  });
}

Matrix<float> Extractor::extract(std::span<const Image> images) const {
  Matrix<float> rows(std::ssize(images), length());
  parallel_ranges(rows.rows(), batch_size(), [&](Range range) {
    const Matrix<std::uint8_t> pixels(range.count, state_->image_bytes());
    parallel_for(range.count, [&](Index i) {
      const Image image = resize(images[range.first + i], options().height, options().width);
      std::copy(image.rgb.begin(), image.rgb.end(), pixels.row(i).begin());
    });
    extract(pixels.data(), rows.row_range(range.first, range.count));
  });
  return rows;
}

const DescriptorOptions& Extractor::options() const { return state_->options; }
Index Extractor::length() const { return state_->length; }
Device Extractor::device() const { return state_->way.device; }
const std::string& Extractor::way() const { return state_->way.name; }

Index Extractor::batch_size() const {
  constexpr Index kSmallest = 32, kMostPixelBytes = 32 << 20;
  const Index wanted =
      std::max(state_->way.describer->batch_size(), state_->embedder ? state_->embedder->batch_size() : kSmallest);
  return std::min(wanted, pieces(kMostPixelBytes, state_->image_bytes()));
}

}  // namespace gaussid
