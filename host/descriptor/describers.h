#pragma once

#include <memory>
#include <string>

#include "gaussid/compute.h"
#include "gaussid/descriptor.h"
#include "kernels/cuda/backend.h"
#include "kernels/describer.h"

namespace gaussid {

/// How far a block may be from the reference, relative to its norm.
inline double tolerance_of(Precision precision) { return precision == Precision::single ? 1e-3 : 1e-6; }

struct Way {
  std::unique_ptr<Describer> describer;
  Device device = Device::cpu;
  Precision precision = Precision::single;
  std::string name;                             ///< Such as "cpu single avx2".
  bool compacts = false;                        ///< The describer applies the compaction that was offered.
  const cuda::TunedDescriber* tuned = nullptr;  ///< The describer, if it is that.

  /// Whether the describer should get the image as it is, and resize it.
  bool resizes(const Image& image) const {
    return tuned != nullptr && std::ssize(image.rgb) <= cuda::kLargestUploadBytes &&
           tuned->can_resize(image.height, image.width);
  }
};

/// Picks one of the four ways for a job of that many images. A GPU must first agree with the CPU on built-in images.
Way choose_way(const DescriptorOptions& descriptor, const ComputeOptions& compute, Index images,
               const cuda::Compaction* compaction = nullptr);

/// By how many levels, at most, that GPU's resizing of the images differs from the CPU's.
int resizing_error(int gpu, std::span<const Image> images, int height, int width);

/// The largest relative error of a block, over all rows; infinite if a value is not a number.
double largest_block_error(ConstFloatRows rows, ConstFloatRows expected, const std::vector<Block>& blocks);

}  // namespace gaussid
