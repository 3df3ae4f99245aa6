#pragma once

#include <mutex>

#include "gaussid/model.h"
#include "kernels/algebra/algebra.h"

namespace gaussid {

/// Applies a model to batches of features, from any thread.
class Embedder {
 public:
  /// For a job of that many rows. The model must outlive the embedder.
  Embedder(const Model& model, const ComputeOptions& compute, Index rows);

  /// Destroys the features.
  void embed(FloatRows features, FloatRows out) const;

  /// The steps after the projection.
  void finish(FloatRows projected) const;

  Index batch_size() const;

 private:
  const Model& model_;
  ComputeOptions normalizing_;
  std::unique_ptr<Algebra<float>> algebra_;
  std::shared_ptr<void> held_directions_;
  mutable std::mutex gpu_mutex_;
};

}  // namespace gaussid
