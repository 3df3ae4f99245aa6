#include "host/descriptor/describers.h"

#include <fmt/core.h>

#include <limits>

#include "gaussid/error.h"
#include "host/core/vectors.h"
#include "host/image/synthetic.h"
#include "kernels/devices.h"
#include "kernels/reference/reference.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

// A thread describes about this many images while CUDA starts.
constexpr Index kImagesPerStart = 200;

/// Averages the descriptors of each image and its mirror image.
class MirroredDescriber final : public Describer {
 public:
  MirroredDescriber(std::unique_ptr<Describer> plain, const math::Geometry& geometry)
      : plain_(std::move(plain)), geometry_(geometry) {}

  void describe(const std::uint8_t* pixels, FloatRows rows) const override {
    std::vector<std::uint8_t> mirrored(rows.rows() * geometry_.image_bytes());
    const Index width = geometry_.width;
    for (Index line = 0; line < rows.rows() * geometry_.height; ++line) {
      for (Index x = 0; x < width; ++x) {
        std::copy_n(pixels + 3 * (line * width + x), 3, &mirrored[3 * (line * width + width - 1 - x)]);
      }
    }
    const Matrix<float> other(rows.rows(), rows.cols());
    plain_->describe(pixels, rows);
    plain_->describe(mirrored.data(), other);
    for (Index i = 0; i < rows.rows(); ++i) {
      add_scaled(rows.row(i), 1, other.row(i));
      scale(rows.row(i), 0.5);
    }
  }

  Index batch_size() const override { return plain_->batch_size(); }

 private:
  std::unique_ptr<Describer> plain_;
  math::Geometry geometry_;
};

std::unique_ptr<Describer> with_mirror(std::unique_ptr<Describer> plain, const math::Plan& plan, bool mirror) {
  return mirror ? std::make_unique<MirroredDescriber>(std::move(plain), plan.geometry) : std::move(plain);
}

Way cpu_way(const math::Plan& plan, bool mirror, Precision precision, const ComputeOptions& compute) {
  if (precision == Precision::exact) {
    return {with_mirror(reference::make_describer(plan), plan, mirror), Device::cpu, precision, "cpu double"};
  }
  const InstructionSet set = compute.instruction_set.value_or(instruction_sets().back());
  return {with_mirror(simd::make_describer(plan, set), plan, mirror), Device::cpu, precision,
          fmt::format("cpu single {}", name_of(set))};
}

Way untested_gpu_way(const math::Plan& plan, bool mirror, Precision precision, const std::vector<int>& gpus,
                     const cuda::Compaction* compaction) {
  const std::string name = fmt::format("cuda {}", name_of(precision));
  if (precision == Precision::exact) {
    return {with_mirror(cuda::make_exact_describer(plan, gpus), plan, mirror), Device::cuda, precision, name};
  }
  auto describer = cuda::make_tuned_describer(plan, gpus, mirror, compaction);
  const cuda::TunedDescriber* tuned = describer.get();
  return {std::move(describer), Device::cuda, precision, name, compaction != nullptr, tuned};
}

Way gpu_way(const DescriptorOptions& descriptor, const Way& cpu, const std::vector<int>& gpus,
            const cuda::Compaction* compaction) {
  const math::Plan plan = math::make_plan(descriptor);
  const Image figure = synthetic_person(0, 0, 0), resized = resize(figure, descriptor.height, descriptor.width);
  const Matrix<float> expected(1, plan.length), row(1, plan.length);
  cpu.describer->describe(resized.rgb.data(), expected);
  // For 128 x 48, these take one axis, both, and both in the other order.
  const std::vector<Image> sizes{figure, resize(figure, 37, 29), resize(figure, 90, 19)};
  Way way;
  for (const int gpu : gpus) {
    way = untested_gpu_way(plan, descriptor.mirror, cpu.precision, {gpu}, nullptr);
    way.resizes(figure) ? way.tuned->describe({&figure, 1}, row) : way.describer->describe(resized.rgb.data(), row);
    const double error = largest_block_error(row, expected, blocks_of(descriptor));
    if (error > tolerance_of(cpu.precision)) {
      throw Error(fmt::format("GPU {} differs from the CPU by {:.1e} on a test image", gpu, error));
    }
    // On its own, since a wrong level could hide within the tolerance.
    if (way.tuned != nullptr && resizing_error(gpu, sizes, 128, 48) > 0) {
      throw Error(fmt::format("GPU {} differs from the CPU in resizing a test image", gpu));
    }
  }
  if (gpus.size() == 1 && (compaction == nullptr || way.tuned == nullptr)) return way;
  way = {};  // Its memory would make the next one's batches smaller.
  return untested_gpu_way(plan, descriptor.mirror, cpu.precision, gpus, compaction);
}

}  // namespace

Way choose_way(const DescriptorOptions& descriptor, const ComputeOptions& compute, Index images,
               const cuda::Compaction* compaction) {
  validate(descriptor);
  const math::Plan plan = math::make_plan(descriptor);
  Precision precision = compute.precision;
  if (precision == Precision::single && !plan.fits_single_precision) {
    compute.monitor.notice(fmt::format("epsilon {} needs double precision, which is slower", descriptor.epsilon));
    precision = Precision::exact;
  }
  Way way = cpu_way(plan, descriptor.mirror, precision, compute);
  const Index slowness = precision == Precision::exact ? 50 : 1;
  const std::vector<int> gpus = choose_gpus(compute, images > kImagesPerStart * thread_count() / slowness);
  if (!gpus.empty()) {
    try {
      way = gpu_way(descriptor, way, gpus, compaction);
    } catch (const Error& failure) {
      fall_back_to_cpu(compute, failure);
    }
  }
  return way;
}

int resizing_error(int gpu, std::span<const Image> images, int height, int width) {
  const Matrix<std::uint8_t> pixels = cuda::resize(gpu, images, height, width);
  int largest = 0;
  for (Index i = 0; i < pixels.rows(); ++i) {
    const Image expected = resize(images[i], height, width);
    for (Index j = 0; j < pixels.cols(); ++j) largest = std::max(largest, std::abs(pixels(i, j) - expected.rgb[j]));
  }
  return largest;
}

double largest_block_error(ConstFloatRows rows, ConstFloatRows expected, const std::vector<Block>& blocks) {
  double largest = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    for (const Block& block : blocks) {
      const auto right = expected.row(i).subspan(block.offset, block.length);
      const double squared_error =
          sum_of(block.length, [&](Index j) { return std::pow(double{rows(i, block.offset + j)} - right[j], 2); });
      if (std::isnan(squared_error)) return std::numeric_limits<double>::infinity();
      if (squared_error > 0) largest = std::max(largest, std::sqrt(squared_error / squared_norm(right)));
    }
  }
  return largest;
}

}  // namespace gaussid
