#include "kernels/devices.h"

#include <fmt/core.h>

#include <numeric>

#include "gaussid/error.h"
#include "kernels/cuda/backend.h"

namespace gaussid {

std::vector<int> choose_gpus(const ComputeOptions& options, bool worth_starting) {
  if (options.device == Device::cpu || (options.device == Device::automatic && !worth_starting)) return {};
  const int count = cuda::gpu_count();
  if (count == 0) {
    if (options.device == Device::automatic) return {};
    throw Error(fmt::format("--device cuda: no GPU can be used: {}; pass --device cpu", survey_gpus().why_none));
  }
  if (options.gpu) {
    if (*options.gpu >= 0 && *options.gpu < count) return {*options.gpu};
    throw Error(fmt::format("--device cuda:{}: the GPUs are numbered 0 to {}", *options.gpu, count - 1));
  }
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void fall_back_to_cpu(const ComputeOptions& options, const std::exception& failure) {
  if (options.device == Device::cuda) throw;
  options.monitor.notice(fmt::format("using the CPU, because {}", failure.what()));
}

template <class T>
std::unique_ptr<Algebra<T>> make_algebra(const ComputeOptions& options, double operations, double bytes) {
  // About what a core does while CUDA and cuBLAS start.
  constexpr double kOperationsPerStart = 1e10;
  const std::vector<int> gpus = choose_gpus(options, operations > kOperationsPerStart * thread_count());
  if (!gpus.empty()) {
    try {
      return cuda::make_algebra<T>(gpus.front(), bytes);
    } catch (const Error& failure) {
      fall_back_to_cpu(options, failure);
    }
  }
  return make_cpu_algebra<T>();
}

template std::unique_ptr<Algebra<float>> make_algebra(const ComputeOptions&, double, double);
template std::unique_ptr<Algebra<double>> make_algebra(const ComputeOptions&, double, double);

}  // namespace gaussid
