// The tuned CUDA path: batches in pinned buffers on several streams, so that copies overlap with the kernels.

#include <chrono>
#include <deque>

#include "kernels/cuda/backend.h"
#include "kernels/cuda/libraries.h"
#include "kernels/cuda/region_kernel.cuh"
#include "kernels/cuda/slot_pool.h"

namespace gaussid::cuda {
namespace {

using math::BlockPlan;
using math::Embedding;
using math::Plan;

constexpr Index kLargestBatch = 128;  // 1,024 blocks per launch, and its feature planes about fit an H100's L2 cache.
constexpr int kStreamsPerCall = 3;
constexpr int kSlotsPerGpu = 16;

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

constexpr int kSpinChains = 8;

__global__ void spin_kernel(int rounds, float factor, float* out) {
  float chains[kSpinChains], sum = 0;
  math::repeat(math::Fixed<kSpinChains>{}, [&](auto c) { chains[c] = static_cast<float>(threadIdx.x + c); });
  for (int round = 0; round < rounds; ++round) {
    math::repeat(math::Fixed<8 * kSpinChains>{},
                 [&](int c) { chains[c % kSpinChains] = chains[c % kSpinChains] * factor + factor; });
  }
  math::repeat(math::Fixed<kSpinChains>{}, [&](auto c) { sum += chains[c]; });
  if (sum < 0) *out = sum;
}

struct BlockKernels {
  void (*half_strips)(HalfStripJob);
  void (*regions)(RegionJob);
};

template <class Cell, bool Bordered>
constexpr BlockKernels kKernelsOf{half_strip_kernel<Cell>, region_kernel<Cell::kLength, Bordered>};

template <int Dimension>
BlockKernels kernels_for(bool two_level, Embedding embedding) {
  const bool gauss = embedding == Embedding::gauss;
  if (!two_level) return gauss ? kKernelsOf<PixelCell<Dimension>, true> : kKernelsOf<PixelCell<Dimension>, false>;
  if (gauss) return kKernelsOf<PatchCell<Embedding::gauss, Dimension>, true>;
  if (embedding == Embedding::zmg) return kKernelsOf<PatchCell<Embedding::zmg, Dimension>, false>;
  return kKernelsOf<PatchCell<Embedding::cov, Dimension>, false>;
}

BlockKernels kernels_for(const Plan& plan, const BlockPlan& block) {
  return block.space == ColorSpace::nrng
             ? kernels_for<math::kMaxPixelFeatures - 1>(plan.geometry.two_level(), block.embedding)
             : kernels_for<math::kMaxPixelFeatures>(plan.geometry.two_level(), block.embedding);
}

/// What all streams of one GPU read.
struct Constants {
  int gpu;
  Array<float> column_weights, linear_levels, mean, projection;
  bool has_mean, unit_blocks;
  Index outputs;  ///< 0 without a compaction.
};

Constants upload_constants(const Plan& plan, int gpu, const Compaction& compaction) {
  use_gpu(gpu);
  const Stream stream;
  const Index outputs = compaction.projection.rows();
  Array<float> projection = device_array<float>(outputs * plan.length);
  stream.copy(FloatRows(projection.get(), outputs, plan.length), compaction.projection);
  return {gpu,
          stream.upload<float>(math::column_weights(plan.geometry)),
          stream.upload<float>(math::linear_levels()),
          stream.upload<float>(compaction.mean),
          std::move(projection),
          !compaction.mean.empty(),
          compaction.unit_blocks,
          outputs};
}

/// One stream and the buffers of one batch.
class Slot {
 public:
  static Index moments_per_image(const Plan& plan) {
    return Index{plan.geometry.halves()} * moments_length(math::kMaxCellLength);
  }
  static Index device_bytes_per_image(const Plan& plan) {
    return plan.geometry.pixels() * Index{3 + kFeaturePlanes * sizeof(float4)} +
           (plan.block_count * moments_per_image(plan) + 2 * plan.length) * Index{sizeof(float)};
  }

  /// The constants' GPU must be the thread's.
  Slot(const Plan& plan, const Constants& constants, Index capacity)
      : plan_(plan),
        constants_(constants),
        block_moments_(capacity * moments_per_image(plan)),
        width_(constants.outputs > 0 ? constants.outputs : plan.length),
        host_pixels_(pinned_array<std::uint8_t>(capacity * plan.geometry.image_bytes())),
        pixels_(device_array<std::uint8_t>(capacity * plan.geometry.image_bytes())),
        features_(device_array<float4>(capacity * kFeaturePlanes * plan.geometry.pixels())),
        moments_(device_array<float>(plan.block_count * block_moments_)),
        descriptors_(device_array<float>(capacity * plan.length)),
        compact_(device_array<float>(capacity * constants.outputs)),
        host_rows_(pinned_array<float>(capacity * width_)),
        cublas_(constants.outputs > 0 ? make_cublas(stream_) : nullptr) {}

  void start(const std::uint8_t* pixels, FloatRows rows) {
    stage(pixels, rows);
    upload();
    find_pixel_features();
    measure_half_strips();
    flatten_regions();
    if (constants_.outputs > 0) compact();
    download();
  }

  void finish() const {
    stream_.wait();
    gaussid::copy(FloatRows(host_rows_.get(), images(), width_), rows_);
  }

  const Stream& stream() const { return stream_; }

  void stage(const std::uint8_t* pixels, FloatRows rows) {
    use_gpu(constants_.gpu);
    rows_ = rows;
    std::copy_n(pixels, images() * plan_.geometry.image_bytes(), host_pixels_.get());
  }

  void upload() const { stream_.copy(pixels_.get(), host_pixels_.get(), images() * plan_.geometry.image_bytes()); }

  void find_pixel_features() const {
    unsigned spaces = 0;
    for (int b = 0; b < plan_.block_count; ++b) spaces |= 1U << static_cast<int>(plan_.blocks[b].space);
    stream_.launch(pixel_features_kernel, blocks_for(images() * plan_.geometry.pixels()), kThreads, plan_.geometry,
                   pixels_.get(), images(), constants_.linear_levels.get(), spaces, features_.get());
  }

  void measure_half_strips() const {
    for (int b = 0; b < plan_.block_count; ++b) {
      const BlockPlan& block = plan_.blocks[b];
      stream_.launch(
          kernels_for(plan_, block).half_strips, images() * plan_.geometry.halves(), kHalfStripThreads,
          {plan_.geometry, block.space, static_cast<float>(plan_.epsilon), plan_.scale_patches, *block.patch_shifts,
           constants_.column_weights.get(), features_.get(), moments_.get() + b * block_moments_});
    }
  }

  void flatten_regions() const {
    const Index regions = images() * plan_.geometry.strips;
    for (int b = 0; b < plan_.block_count; ++b) {
      const BlockPlan& block = plan_.blocks[b];
      stream_.launch(
          kernels_for(plan_, block).regions, (regions + kRegionsPerBlock - 1) / kRegionsPerBlock, kRegionThreads,
          {plan_.geometry.strips, regions, block.embedding, static_cast<float>(plan_.epsilon), plan_.scale_regions,
           *block.region_shifts, moments_.get() + b * block_moments_, descriptors_.get() + block.offset, plan_.length});
    }
  }

  void download() const {
    stream_.copy(host_rows_.get(), constants_.outputs > 0 ? compact_.get() : descriptors_.get(), images() * width_);
  }

 private:
  Index images() const { return rows_.rows(); }

  void compact() const {
    for (const BlockPlan& block : std::span(plan_.blocks, plan_.block_count)) {
      stream_.launch(normalize_kernel, images(), 32, descriptors_.get() + block.offset, plan_.length,
                     block.strip_length * plan_.geometry.strips,
                     constants_.has_mean ? constants_.mean.get() + block.offset : nullptr, constants_.unit_blocks);
    }
    const float one = 1, zero = 0;
    const int outputs = static_cast<int>(width_), length = static_cast<int>(plan_.length);
    GAUSSID_CUBLAS(cublasSgemm_v2)
    (cublas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, outputs, static_cast<int>(images()), length, &one,
     constants_.projection.get(), length, descriptors_.get(), length, &zero, compact_.get(), outputs);
  }

  const Plan& plan_;
  const Constants& constants_;
  Index block_moments_, width_;
  Stream stream_;
  Array<std::uint8_t> host_pixels_, pixels_;
  Array<float4> features_;
  Array<float> moments_, descriptors_, compact_, host_rows_;
  Owned<cublasHandle_t> cublas_;
  FloatRows rows_;
};

/// The batch with which all of the thread's GPU's slots fit in half of its free memory.
Index batch_for_free_memory(const Plan& plan) {
  const Index images = static_cast<Index>(free_device_bytes() / 2) / kSlotsPerGpu / Slot::device_bytes_per_image(plan);
  return std::clamp<Index>(images, 1, kLargestBatch);
}

class TunedDescriber final : public Describer {
 public:
  TunedDescriber(const Plan& plan, const std::vector<int>& gpus, const Compaction& compaction) : plan_(plan) {
    for (const int gpu : gpus) {
      constants_.push_back(upload_constants(plan, gpu, compaction));
      batch_ = std::min(batch_, batch_for_free_memory(plan));
    }
    pool_ = std::make_unique<SlotPool<Slot>>(kSlotsPerGpu * static_cast<int>(gpus.size()), [this](int index) {
      const Constants& constants = constants_[index % constants_.size()];
      use_gpu(constants.gpu);
      return std::make_unique<Slot>(plan_, constants, batch_);
    });
  }

  void describe(const std::uint8_t* pixels, FloatRows rows) const override {
    std::deque<SlotPool<Slot>::Lease> running;
    for (Index first = 0; first < rows.rows(); first += batch_) {
      // A call that holds a slot never waits for another, or calls could wait for each other.
      auto slot = std::ssize(running) < kStreamsPerCall ? pool_->take(running.empty()) : nullptr;
      if (!slot) {
        slot = std::move(running.front());
        running.pop_front();
        slot->finish();
      }
      slot->start(pixels + first * plan_.geometry.image_bytes(),
                  rows.row_range(first, std::min(batch_, rows.rows() - first)));
      running.push_back(std::move(slot));
    }
    for (; !running.empty(); running.pop_front()) running.front()->finish();
  }

  Index batch_size() const override { return kStreamsPerCall * kLargestBatch; }

 private:
  Plan plan_;
  std::vector<Constants> constants_;
  Index batch_ = kLargestBatch;
  std::unique_ptr<SlotPool<Slot>> pool_;
};

}  // namespace

std::unique_ptr<Describer> make_tuned_describer(const Plan& plan, const std::vector<int>& gpus,
                                                const Compaction* compaction) {
  return std::make_unique<TunedDescriber>(plan, gpus, compaction != nullptr ? *compaction : Compaction{});
}

Profile profile(const Plan& plan, int gpu, const std::uint8_t* pixels, Index images) {
  const Constants constants = upload_constants(plan, gpu, {});
  Slot slot(plan, constants, images);
  slot.stage(pixels, {nullptr, images, plan.length});
  const auto time = [&](const auto& enqueue) {
    double seconds = 0;
    for (int pass = 0; pass < 2; ++pass) {  // The first pass loads the kernel.
      const auto start = std::chrono::steady_clock::now();
      enqueue();
      slot.stream().wait();
      seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    return seconds;
  };
  Profile result{.images = images,
                 .upload = time([&] { slot.upload(); }),
                 .pixel_features = time([&] { slot.find_pixel_features(); }),
                 .patches = time([&] { slot.measure_half_strips(); }),
                 .regions = time([&] { slot.flatten_regions(); }),
                 .download = time([&] { slot.download(); })};
  result.download_bytes_per_second = static_cast<double>(images * plan.length) * sizeof(float) / result.download;

  constexpr int kRounds = 512;
  const Index blocks = 16 * images;
  const Array<float> sink = device_array<float>(1);
  result.multiply_adds_per_second = static_cast<double>(blocks) * kThreads * kRounds * 8 * kSpinChains * 2 / time([&] {
                                      slot.stream().launch(spin_kernel, blocks, kThreads, kRounds, 0.5F, sink.get());
                                    });
  return result;
}

}  // namespace gaussid::cuda
