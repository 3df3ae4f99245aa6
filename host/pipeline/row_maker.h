#pragma once

#include <map>
#include <mutex>

#include "gaussid/extractor.h"
#include "gaussid/pipeline.h"
#include "host/core/parallel.h"
#include "host/pipeline/embedder.h"

namespace gaussid {

/// What features a dataset gives: its stored ones, or those of `descriptor`. Throws Error if the two disagree.
FeatureKind kind_of(const Dataset& dataset, const std::optional<DescriptorOptions>& descriptor);

/// The kind of a model's compact vectors.
FeatureKind compact_kind(const Model& model);

/// Makes rows for a dataset's samples, whether it holds images or features: descriptors, or a model's compact vectors.
class RowMaker {
 public:
  /// The messages of unreadable images, by their position among the rows.
  using Unreadable = std::map<Index, std::string>;

  /// For a job of that many rows. Throws Error if the model does not fit the dataset.
  RowMaker(const Dataset& dataset, const FeatureKind& kind, const Model* model, const ComputeOptions& compute,
           Index rows);

  Index length() const { return length_; }
  void describe_in(JobRecord& record) const;

  Unreadable make(std::span<const Index> samples, FloatRows out) const;

  /// Calls body(batch, its range) over that many rows on all threads, and reports the progress.
  void for_each_batch(Index rows, const std::function<void(Index, Range)>& body) const;

  /// Passes a message to the monitor, from any thread.
  void notice(const std::string& message) const;

 private:
  Unreadable extract(std::span<const Index> samples, FloatRows out) const;

  const Dataset& dataset_;
  Monitor monitor_;
  Index length_;
  std::optional<Extractor> extractor_;
  std::optional<Embedder> embedder_;
  mutable std::mutex monitor_mutex_;
};

}  // namespace gaussid
