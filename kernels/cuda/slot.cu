#include "host/core/parallel.h"
#include "kernels/cuda/slot.h"
#include "kernels/cuda/threads.cuh"

namespace gaussid::cuda {
namespace {

/// A warp per row: subtracts the mean from one block and divides the block by its norm.
__global__ void normalize_kernel(float* block, Index row_stride, int length, const float* mean, bool unit) {
  float* const values = block + blockIdx.x * row_stride;
  float squares = 0;
  for (int i = static_cast<int>(threadIdx.x); i < length; i += 32) {
    if (mean != nullptr) values[i] -= mean[i];
    squares += values[i] * values[i];
  }
  squares = sum_over_lanes<32>(squares);
  if (!unit || squares == 0) return;
  const float scale = 1 / math::square_root(squares);
  for (int i = static_cast<int>(threadIdx.x); i < length; i += 32) values[i] *= scale;
}

/// A thread per byte, of which those in the left half of a line swap.
__global__ void mirror_kernel(std::uint8_t* pixels, int width, Index bytes) {
  const Index byte = global_thread(), x = byte / 3 % width, other = byte + 3 * (width - 1 - 2 * x);
  if (byte >= bytes || other <= byte) return;
  const std::uint8_t value = pixels[byte];
  pixels[byte] = pixels[other];
  pixels[other] = value;
}

__global__ void average_kernel(float* values, const float* others, Index count) {
  const Index i = global_thread();
  if (i < count) values[i] = (values[i] + others[i]) * 0.5F;
}

}  // namespace

Constants upload_constants(const math::Plan& plan, int gpu, const Compaction& compaction) {
  use_gpu(gpu);
  const Stream stream;
  const Index outputs = compaction.projection.rows();
  Array<float> projection = device_array<float>(outputs * plan.length);
  stream.copy(FloatRows(projection.get(), outputs, plan.length), compaction.projection);
  const auto upload = [&](std::span<const float> values) {
    return values.empty() ? Array<float>(nullptr, cudaFree) : stream.upload<float>(values);
  };
  Constants constants{gpu,
                      outputs,
                      upload(compaction.mean),
                      std::move(projection),
                      upload(compaction.center),
                      compaction.unit_blocks,
                      compaction.unit_rows};
  stream.wait();
  return constants;
}

Index Slot::device_bytes_per_image(const math::Plan& plan) {
  constexpr Index kSome = 16;
  const math::Geometry& geometry = plan.geometry;
  return geometry.image_bytes() + 2 * Resizer::room_for(geometry.height, geometry.width, kSome) / kSome +
         TunedKernels::bytes_per_image(plan) + 3 * plan.length * Index{sizeof(float)};
}

Slot::Slot(const math::Plan& plan, bool mirror, const Constants& constants, Index capacity)
    : plan_(plan),
      constants_(constants),
      mirror_(mirror),
      width_(constants.outputs > 0 ? constants.outputs : plan.length),
      resizer_(plan.geometry.height, plan.geometry.width, capacity),
      kernels_(plan, stream_, capacity),
      descriptors_(device_array<float>(capacity * plan.length)),
      mirrored_(device_array<float>(mirror ? capacity * plan.length : 0)),
      compact_(device_array<float>(capacity * constants.outputs)),
      host_rows_(pinned_array<float>(capacity * width_)),
      cublas_(constants.outputs > 0 ? make_cublas(stream_) : nullptr) {}

void Slot::start(FloatRows rows, Memory memory) {
  use_gpu(constants_.gpu);
  const FloatRows descriptors(descriptors_.get(), rows.rows(), plan_.length);
  resizer_.upload(stream_);
  resizer_.resize(stream_);
  kernels_.describe(resizer_.pixels(), descriptors);
  if (mirror_) average_with_mirrored(descriptors);
  const FloatRows result = constants_.outputs > 0 ? compact(descriptors) : descriptors;
  awaited_ = memory == Memory::host ? rows : FloatRows();
  stream_.copy(memory == Memory::host ? FloatRows(host_rows_.get(), rows.rows(), width_) : rows, result);
}

void Slot::finish() const {
  stream_.wait();
  // One core copies at a tenth of the bus's speed.
  constexpr Index kValuesPerTask = 1 << 18;
  parallel_ranges(awaited_.rows(), pieces(kValuesPerTask, width_), [&](Range range) {
    gaussid::copy(FloatRows(host_rows_.get() + range.first * width_, range.count, width_),
                  awaited_.row_range(range.first, range.count));
  });
}

void Slot::average_with_mirrored(FloatRows descriptors) const {
  const Index bytes = descriptors.rows() * plan_.geometry.image_bytes(), values = descriptors.rows() * plan_.length;
  stream_.launch(mirror_kernel, blocks_for(bytes), kThreads, resizer_.pixels(), plan_.geometry.width, bytes);
  kernels_.describe(resizer_.pixels(), {mirrored_.get(), descriptors.rows(), plan_.length});
  stream_.launch(average_kernel, blocks_for(values), kThreads, descriptors.data(), mirrored_.get(), values);
}

FloatRows Slot::compact(FloatRows descriptors) const {
  const Index images = descriptors.rows();
  for (const math::BlockPlan& block : std::span(plan_.blocks, plan_.block_count)) {
    stream_.launch(normalize_kernel, images, 32, descriptors.data() + block.offset, plan_.length,
                   block.strip_length * plan_.geometry.strips,
                   constants_.mean ? constants_.mean.get() + block.offset : nullptr, constants_.unit_blocks);
  }
  const float one = 1, zero = 0;
  const int outputs = narrow(width_), length = narrow(plan_.length);
  GAUSSID_CUBLAS(cublasSgemm_v2)
  (cublas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, outputs, narrow(images), length, &one, constants_.projection.get(), length,
   descriptors.data(), length, &zero, compact_.get(), outputs);
  if (constants_.center || constants_.unit_rows) {
    stream_.launch(normalize_kernel, images, 32, compact_.get(), width_, outputs, constants_.center.get(),
                   constants_.unit_rows);
  }
  return {compact_.get(), images, width_};
}

}  // namespace gaussid::cuda
