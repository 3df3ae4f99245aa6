#pragma once

// All that the rest of gaussid knows of CUDA. A build without nvcc links absent.cpp instead.

#include <memory>
#include <span>
#include <vector>

#include "gaussid/compute.h"
#include "gaussid/image.h"
#include "kernels/algebra/algebra.h"
#include "kernels/describer.h"
#include "kernels/math/plan.h"
#include "kernels/spd/region_matrices.h"

namespace gaussid {
struct DeviceImages;
}

namespace gaussid::cuda {

/// As many as survey_gpus() lists, without the time that their properties take.
int gpu_count();

/// What turns a descriptor into a compact vector without leaving the device.
struct Compaction {
  std::span<const float> mean;    ///< Subtracted first; may be empty.
  bool unit_blocks = false;       ///< Then each block is divided by its norm.
  ConstFloatRows projection;      ///< A row per output.
  std::span<const float> center;  ///< Subtracted from the outputs; may be empty.
  bool unit_rows = false;         ///< Last, each row is divided by its norm.
};

/// Past this, an image's share of the bus, which all cores use, costs about what resizing it on its core does.
inline constexpr Index kLargestUploadBytes = 192 << 10;

/// The tuned path, which also takes images that do not have the plan's size yet.
class TunedDescriber : public Describer {
 public:
  using Describer::describe;

  /// Whether a batch's buffers have room to resize such an image.
  virtual bool can_resize(int height, int width) const = 0;

  /// Each image has the plan's size, or can be resized and is within kLargestUploadBytes.
  virtual void describe(std::span<const Image> images, FloatRows rows) const = 0;

  /// The images can be resized. They and the rows are on the describer's only GPU.
  virtual void describe(const DeviceImages& images, FloatRows device_rows) const = 0;
};

/// With a compaction, the rows that come back are the compact vectors.
std::unique_ptr<TunedDescriber> make_tuned_describer(const math::Plan& plan, const std::vector<int>& gpus,
                                                     bool mirror = false, const Compaction* compaction = nullptr);

/// The tuned path's resizing alone, for checking it: a row of RGB for each image.
Matrix<std::uint8_t> resize(int gpu, std::span<const Image> images, int height, int width);

std::unique_ptr<Describer> make_exact_describer(const math::Plan& plan, const std::vector<int>& gpus);

/// For one thread at a time. Throws Error if the GPU has less than `bytes` free.
template <class T>
std::unique_ptr<Algebra<T>> make_algebra(int gpu, double bytes);

std::unique_ptr<spd::RegionMatrices> make_region_matrices(int gpu, int size, ConstFloatRows flattened);

/// While the result lives, the thread may use any GPU; then its current one is as before.
std::shared_ptr<void> keep_current_gpu();

std::shared_ptr<void> allocate(int gpu, Index bytes);

/// To or from that GPU. Complete on return.
void copy_bytes(int gpu, void* to, const void* from, Index bytes);

/// Waits for all work on the images' GPU. Throws Error if they are not in its memory.
void await(const DeviceImages& images);

std::vector<Image> download(const DeviceImages& images, Index first, Index count);

/// Seconds that one batch spends in each stage of the tuned path, run one after another, and the device's limits.
struct Profile {
  Index images = 0, uploaded_bytes = 0;
  double upload = 0, resize = 0, pixel_features = 0, patches = 0, regions = 0, download = 0;
  double multiply_adds_per_second = 0;  ///< In floating-point operations.
  double download_bytes_per_second = 0;
};

/// The batch is as many of the images as fit, which must be such as TunedDescriber takes.
Profile profile(const math::Plan& plan, int gpu, std::span<const Image> images);

}  // namespace gaussid::cuda
