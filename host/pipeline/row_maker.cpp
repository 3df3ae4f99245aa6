#include "host/pipeline/row_maker.h"

#include "host/io/kinds.h"

namespace gaussid {
namespace {

DescriptorOptions sized_for(const DescriptorOptions& options, const Dataset& dataset) {
  if (options.has_size()) return options;
  std::string first_failure = dataset.name + " has no images";
  for (Index sample = 0; sample < dataset.size(); ++sample) {
    try {
      return sized_for(options, dataset.image(sample));
    } catch (const ImageError& failure) {
      if (sample == 0) first_failure = failure.what();
    }
  }
  throw Error(first_failure);
}

}  // namespace

FeatureKind kind_of(const Dataset& dataset, const std::optional<DescriptorOptions>& descriptor) {
  if (!dataset.features) return FeatureKind::of(sized_for(descriptor.value_or(DescriptorOptions{}), dataset));
  if (descriptor) require_descriptor(dataset.kind, dataset.name, *descriptor);
  return dataset.kind;
}

FeatureKind compact_kind(const Model& model) {
  return {std::nullopt, {{0, model.length()}}, id_of(model), !ranks_as_euclidean(model.distance)};
}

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
  Unreadable unreadable;
  std::mutex mutex;
  const auto read = [&](Index i) -> std::optional<Image> {
    try {
      return dataset_.image(samples[i]);
    } catch (const ImageError& failure) {
      const std::lock_guard lock(mutex);
      unreadable[i] = failure.what();
      return std::nullopt;
    }
  };
  extractor_->extract(read, out);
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
