#include "host/pipeline/row_maker.h"

#include "host/io/kinds.h"

namespace gaussid {

FeatureKind kind_of(const Dataset& dataset, const std::optional<DescriptorOptions>& descriptor) {
  if (!dataset.features) return FeatureKind::of(descriptor.value_or(DescriptorOptions{}));
  if (descriptor) require_same_kind(dataset.kind, dataset.name, FeatureKind::of(*descriptor), "the command");
  return dataset.kind;
}

FeatureKind compact_kind(const Model& model) { return {std::nullopt, {{0, model.length()}}, id_of(model)}; }

RowMaker::RowMaker(const Dataset& dataset, const FeatureKind& kind, const Model* model, const ComputeOptions& compute,
                   Index rows)
    : dataset_(dataset),
      monitor_(compute.monitor),
      length_(model != nullptr ? model->length() : length_of(kind.blocks)) {
  if (dataset.images) {
    model != nullptr ? extractor_.emplace(*model, compute, rows) : extractor_.emplace(*kind.descriptor, compute, rows);
    return;
  }
  if (model == nullptr) return;
  if (dataset.kind.model_id.empty() || dataset.kind.model_id == model->input.model_id) {
    require_same_kind(dataset.kind, dataset.name, model->input, "the model");
    embedder_.emplace(*model, compute, rows);
  } else {
    require_same_kind(dataset.kind, dataset.name, compact_kind(*model), "--model");
  }
}

void RowMaker::describe_in(JobRecord& record) const {
  if (!extractor_ || record.device == Device::cuda) return;
  record.device = extractor_->device();
  record.way = extractor_->way();
}

RowMaker::Unreadable RowMaker::make(std::span<const Index> samples, FloatRows out) const {
  if (extractor_) return extract(samples, out);
  if (!embedder_) {
    dataset_.features->read(samples, out);
    return {};
  }
  const Matrix<float> features(out.rows(), dataset_.features->cols());
  dataset_.features->read(samples, features);
  embedder_->embed(features, out);
  return {};
}

RowMaker::Unreadable RowMaker::extract(std::span<const Index> samples, FloatRows out) const {
  const DescriptorOptions& options = extractor_->options();
  const Matrix<std::uint8_t> pixels(out.rows(), Index{3} * options.height * options.width);
  Unreadable unreadable;
  std::mutex mutex;
  parallel_for(out.rows(), [&](Index i) {
    try {
      const Image image = resize(dataset_.image(samples[i]), options.height, options.width);
      std::copy(image.rgb.begin(), image.rgb.end(), pixels.row(i).begin());
    } catch (const ImageError& failure) {
      const std::lock_guard lock(mutex);
      unreadable[i] = failure.what();
    }
  });
  extractor_->extract(pixels.data(), out);
  return unreadable;
}

void RowMaker::for_each_batch(Index rows, const std::function<void(Index, Range)>& body) const {
  const Index size = extractor_  ? extractor_->batch_size()
                     : embedder_ ? embedder_->batch_size()
                                 : pieces(1 << 20, length_);
  Index done = 0;
  parallel_ranges(rows, size, [&](Range range) {
    body(range.first / size, range);
    const std::lock_guard lock(monitor_mutex_);
    done += range.count;
    if (monitor_.on_progress) monitor_.on_progress(extractor_ ? "extracting" : "projecting", done, rows);
  });
}

void RowMaker::notice(const std::string& message) const {
  const std::lock_guard lock(monitor_mutex_);
  monitor_.notice(message);
}

}  // namespace gaussid
