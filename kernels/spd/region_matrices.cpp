#include "kernels/spd/region_matrices.h"

#include <fmt/core.h>

#include "gaussid/error.h"
#include "host/core/random.h"
#include "host/core/vectors.h"
#include "kernels/cuda/backend.h"
#include "kernels/devices.h"
#include "kernels/spd/spectral.h"

namespace gaussid::spd {
namespace {

template <class Visit>
void for_flattened(int size, const Visit& visit) {
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i)
      visit(i, j, math::half_vector_index(size, i, j), math::half_vector_weight<double>(i, j));
  }
}

// In double precision throughout: a region's condition number is far past what single precision carries.
class CpuRegionMatrices final : public RegionMatrices {
 public:
  CpuRegionMatrices(int size, ConstFloatRows flattened, const ComputeOptions& compute)
      : size_(size),
        log_{MatrixFunction::log, 1, compute.precision == Precision::single, compute.instruction_set},
        matrices_(flattened.rows(), Index{size} * size) {
    parallel_ranges(flattened.rows(), task_size(size), [&](Range range) {
      apply<double>({MatrixFunction::exp, 1, false, compute.instruction_set},
                    unflattened(size, Matrix<double>::copy_of(flattened.row_range(range.first, range.count))), {},
                    matrices_.row_range(range.first, range.count));
    });
  }

  Matrix<double> mean_log_at(Doubles whitener) override {
    return mean_over_tasks(matrices_.rows(), size_, [&](Range range) { return logs(range, whitener); });
  }

  void logs_at(Doubles whitener, FloatRows flattened) override {
    parallel_ranges(matrices_.rows(), task_size(size_), [&](Range range) {
      const Matrix<double> full = logs(range, whitener);
      for (Index m = 0; m < range.count; ++m) {
        for_flattened(size_, [&](int i, int j, int at, double weight) {
          flattened(range.first + m, at) = static_cast<float>(full(m, j * size_ + i) * weight);
        });
      }
    });
  }

 private:
  Matrix<double> logs(Range range, Doubles whitener) const {
    return applied(log_, matrices_.row_range(range.first, range.count), whitener);
  }

  int size_;
  Spectral log_;
  Matrix<double> matrices_;
};

/// Whitened by the identity, a matrix's logarithm must come back as it went in.
void check_gpu(int gpu) {
  constexpr int kSize = math::kMaxCellLength + 1;
  const Matrix<double> identity(1, Index{kSize} * kSize);
  for (Index i = 0; i < kSize; ++i) identity(0, i * kSize + i) = 1;
  const Matrix<float> flattened(1, math::triangle(kSize)), result(1, flattened.cols());
  Random random(0);
  for (float& value : flattened.row(0)) value = static_cast<float>(random.uniform(-1, 1));
  cuda::make_region_matrices(gpu, kSize, flattened)->logs_at(identity, result);
  add_scaled(result.row(0), -1, flattened.row(0));
  if (!(squared_norm(result.row(0)) <= 1e-6 * squared_norm(flattened.row(0)))) {
    throw Error(fmt::format("GPU {} computes a wrong matrix logarithm", gpu));
  }
}

}  // namespace

Matrix<double> unflattened(int size, MatrixView<const double> flattened) {
  Matrix<double> full(flattened.rows(), Index{size} * size);
  for (Index m = 0; m < full.rows(); ++m) {
    for_flattened(size, [&](int i, int j, int at, double weight) {
      full(m, i * size + j) = full(m, j * size + i) = flattened(m, at) * (1 / weight);
    });
  }
  return full;
}

ComputeOptions with_device_for(Index images, ComputeOptions compute) {
  constexpr Index kImagesPerStart = 50;
  const std::vector<int> gpus = choose_gpus(compute, images > kImagesPerStart * thread_count());
  if (!gpus.empty() && compute.precision == Precision::single) {
    try {
      [[maybe_unused]] static const bool kChecked = (check_gpu(gpus.front()), true);
      compute.device = Device::cuda;
      compute.gpu = gpus.front();
      return compute;
    } catch (const Error& failure) {
      fall_back_to_cpu(compute, failure);
    }
  }
  compute.device = Device::cpu;
  compute.gpu.reset();
  return compute;
}

std::unique_ptr<RegionMatrices> make_region_matrices(int size, ConstFloatRows flattened,
                                                     const ComputeOptions& compute) {
  if (const std::optional<int> gpu = with_device_for(flattened.rows(), compute).gpu) {
    try {
      return cuda::make_region_matrices(*gpu, size, flattened);
    } catch (const Error& failure) {
      fall_back_to_cpu(compute, failure);
    }
  }
  return std::make_unique<CpuRegionMatrices>(size, flattened, compute);
}

}  // namespace gaussid::spd
