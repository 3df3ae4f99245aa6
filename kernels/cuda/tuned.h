#pragma once

#include "kernels/cuda/runtime.h"
#include "kernels/math/plan.h"

namespace gaussid::cuda {

/// The tuned path's kernels from resized pixels to descriptors, and the buffers between them.
class TunedKernels {
 public:
  /// For batches of at most `capacity` images on the stream, whose GPU must be the thread's.
  TunedKernels(const math::Plan& plan, const Stream& stream, Index capacity);

  static Index bytes_per_image(const math::Plan& plan);

  void find_pixel_features(const std::uint8_t* pixels, Index images) const;
  void measure_half_strips(Index images) const;
  void flatten_regions(FloatRows descriptors) const;

  /// All three.
  void describe(const std::uint8_t* pixels, FloatRows descriptors) const;

 private:
  const math::Plan& plan_;
  const Stream& stream_;
  Array<float> column_weights_, linear_levels_, moments_;
  Array<float4> features_;
};

}  // namespace gaussid::cuda
