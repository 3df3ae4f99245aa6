// The tuned CUDA path: batches in pinned buffers on several streams, so that copies overlap with the kernels.

#include <deque>

#include "kernels/cuda/slot.h"
#include "kernels/slot_pool.h"

namespace gaussid::cuda {
namespace {

using math::Plan;

constexpr Index kLargestBatch = 128;  // On an H100, larger ones gain under 5%.
constexpr int kStreamsPerCall = 3;
constexpr int kSlotsPerGpu = 16;

/// The batch with which all of the thread's GPU's slots fit in half of its free memory.
Index batch_for_free_memory(const Plan& plan) {
  const Index images = static_cast<Index>(free_device_bytes() / 2) / kSlotsPerGpu / Slot::device_bytes_per_image(plan);
  return std::clamp<Index>(images, 1, kLargestBatch);
}

class SlotDescriber final : public TunedDescriber {
 public:
  SlotDescriber(const Plan& plan, const std::vector<int>& gpus, bool mirror, const Compaction& compaction)
      : plan_(plan) {
    for (const int gpu : gpus) {
      constants_.push_back(upload_constants(plan, gpu, compaction));
      batch_ = std::min(batch_, batch_for_free_memory(plan));
    }
    pool_ = std::make_unique<SlotPool<Slot>>(kSlotsPerGpu * static_cast<int>(gpus.size()), [this, mirror](int index) {
      const Constants& constants = constants_[index % constants_.size()];
      use_gpu(constants.gpu);
      return std::make_unique<Slot>(plan_, mirror, constants, batch_);
    });
  }

  void describe(const std::uint8_t* pixels, FloatRows rows) const override {
    run(rows, Memory::host, [&](Resizer& resizer, Index first) {
      return resizer.stage(pixels + first * plan_.geometry.image_bytes(), rows.rows() - first);
    });
  }

  void describe(std::span<const Image> images, FloatRows rows) const override {
    run(rows, Memory::host, [&](Resizer& resizer, Index first) { return resizer.stage(images.subspan(first)); });
  }

  void describe(const DeviceImages& images, FloatRows device_rows) const override {
    run(device_rows, Memory::device, [&](Resizer& resizer, Index first) { return resizer.stage(images, first); });
  }

  bool can_resize(int height, int width) const override {
    const math::Geometry& geometry = plan_.geometry;
    return Resizer::scratch_for({height, geometry.height}, {width, geometry.width}) <=
           Resizer::room_for(geometry.height, geometry.width, batch_);
  }

  /// Each thread's share of the slots, so that all threads can copy their rows out at once.
  Index batch_size() const override {
    const int slots = kSlotsPerGpu * static_cast<int>(constants_.size());
    return std::clamp(slots / thread_count(), 1, kStreamsPerCall) * kLargestBatch;
  }

 private:
  /// stage(resizer, first) stages a batch from that image on, and returns its size.
  void run(FloatRows rows, Memory memory, const std::function<Index(Resizer&, Index)>& stage) const {
    std::deque<SlotPool<Slot>::Lease> running;
    for (Index first = 0, count = 0; first < rows.rows(); first += count) {
      // A call that holds a slot never waits for another, or calls could wait for each other.
      auto slot = std::ssize(running) < kStreamsPerCall ? pool_->take(running.empty()) : nullptr;
      if (!slot) {
        slot = std::move(running.front());
        running.pop_front();
        slot->finish();
      }
      count = stage(slot->resizer(), first);
      slot->start(rows.row_range(first, count), memory);
      running.push_back(std::move(slot));
    }
    for (; !running.empty(); running.pop_front()) running.front()->finish();
  }

  Plan plan_;
  std::vector<Constants> constants_;
  Index batch_ = kLargestBatch;
  std::unique_ptr<SlotPool<Slot>> pool_;
};

}  // namespace

std::unique_ptr<TunedDescriber> make_tuned_describer(const Plan& plan, const std::vector<int>& gpus, bool mirror,
                                                     const Compaction* compaction) {
  return std::make_unique<SlotDescriber>(plan, gpus, mirror, compaction != nullptr ? *compaction : Compaction{});
}

}  // namespace gaussid::cuda
