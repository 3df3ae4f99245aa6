#pragma once

// All that the rest of gaussid knows of CUDA. A build without nvcc links absent.cpp instead.

#include <memory>
#include <span>
#include <vector>

#include "gaussid/compute.h"
#include "kernels/algebra/algebra.h"
#include "kernels/describer.h"
#include "kernels/math/plan.h"
#include "kernels/spd/region_matrices.h"

namespace gaussid::cuda {

/// What turns a descriptor into a compact vector without leaving the device.
struct Compaction {
  std::span<const float> mean;  ///< Subtracted first; may be empty.
  bool unit_blocks = false;     ///< Then each block is divided by its norm.
  ConstFloatRows projection;    ///< A row per output.
};

/// With a compaction, the rows that come back are the compact vectors.
std::unique_ptr<Describer> make_tuned_describer(const math::Plan& plan, const std::vector<int>& gpus,
                                                const Compaction* compaction = nullptr);

std::unique_ptr<Describer> make_exact_describer(const math::Plan& plan, const std::vector<int>& gpus);

/// For one thread at a time. Throws Error if the GPU has less than `bytes` free.
template <class T>
std::unique_ptr<Algebra<T>> make_algebra(int gpu, double bytes);

std::unique_ptr<spd::RegionMatrices> make_region_matrices(int gpu, int size, ConstFloatRows flattened);

/// Seconds that one batch spends in each stage of the tuned path, run one after another, and the device's limits.
struct Profile {
  Index images = 0;
  double upload = 0, pixel_features = 0, patches = 0, regions = 0, download = 0;
  double multiply_adds_per_second = 0;  ///< In floating-point operations.
  double download_bytes_per_second = 0;
};

Profile profile(const math::Plan& plan, int gpu, const std::uint8_t* pixels, Index images);

}  // namespace gaussid::cuda
