#include <chrono>

#include "kernels/cuda/resizer.h"
#include "kernels/cuda/threads.cuh"
#include "kernels/cuda/tuned.h"

namespace gaussid::cuda {
namespace {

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

}  // namespace

Profile profile(const math::Plan& plan, int gpu, std::span<const Image> images) {
  use_gpu(gpu);
  const Stream stream;
  Resizer resizer(plan.geometry.height, plan.geometry.width, std::ssize(images));
  const Index count = resizer.stage(images), values = count * plan.length;
  const TunedKernels kernels(plan, stream, count);
  const Array<float> rows = device_array<float>(values), host_rows = pinned_array<float>(values);
  const auto time = [&](const auto& enqueue) {
    double seconds = 0;
    for (int pass = 0; pass < 2; ++pass) {  // The first pass loads the kernel.
      const auto start = std::chrono::steady_clock::now();
      enqueue();
      stream.wait();
      seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    return seconds;
  };
  Profile result{.images = count,
                 .uploaded_bytes = resizer.uploaded_bytes(),
                 .upload = time([&] { resizer.upload(stream); }),
                 .resize = time([&] { resizer.resize(stream); }),
                 .pixel_features = time([&] { kernels.find_pixel_features(resizer.pixels(), count); }),
                 .patches = time([&] { kernels.measure_half_strips(count); }),
                 .regions = time([&] {
                   kernels.flatten_regions({rows.get(), count, plan.length});
                 }),
                 .download = time([&] { stream.copy(host_rows.get(), rows.get(), values); })};
  result.download_bytes_per_second = static_cast<double>(values) * sizeof(float) / result.download;

  constexpr int kRounds = 512;
  const Index blocks = 16 * std::ssize(images);
  result.multiply_adds_per_second = static_cast<double>(blocks) * kThreads * kRounds * 8 * kSpinChains * 2 / time([&] {
                                      stream.launch(spin_kernel, blocks, kThreads, kRounds, 0.5F, rows.get());
                                    });
  return result;
}

}  // namespace gaussid::cuda
