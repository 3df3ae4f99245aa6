#pragma once

#include "kernels/cuda/libraries.h"
#include "kernels/cuda/resizer.h"
#include "kernels/cuda/tuned.h"

namespace gaussid::cuda {

/// A Compaction on one GPU, which all its streams read. What was empty is null.
struct Constants {
  int gpu;
  Index outputs;  ///< 0 without a compaction.
  Array<float> mean, projection, center;
  bool unit_blocks, unit_rows;
};

Constants upload_constants(const math::Plan& plan, int gpu, const Compaction& compaction);

enum class Memory { host, device };

/// One stream of the tuned path, and the buffers of one batch.
class Slot {
 public:
  static Index device_bytes_per_image(const math::Plan& plan);

  /// The constants' GPU must be the thread's.
  Slot(const math::Plan& plan, bool mirror, const Constants& constants, Index capacity);

  /// Where the next batch is staged.
  Resizer& resizer() { return resizer_; }

  /// Queues all the work for the staged batch, which has as many images as there are rows.
  void start(FloatRows rows, Memory memory);

  /// Returns when the rows are filled.
  void finish() const;

 private:
  void average_with_mirrored(FloatRows descriptors) const;
  FloatRows compact(FloatRows descriptors) const;

  const math::Plan& plan_;
  const Constants& constants_;
  bool mirror_;
  Index width_;
  Stream stream_;
  Resizer resizer_;
  TunedKernels kernels_;
  Array<float> descriptors_, mirrored_, compact_, host_rows_;
  Owned<cublasHandle_t> cublas_;
  FloatRows awaited_;  ///< Empty if the rows stay on the device.
};

}  // namespace gaussid::cuda
