#include <benchmark/benchmark.h>

#include "gaussid/extractor.h"
#include "gaussid/spd.h"
#include "host/core/random.h"
#include "host/image/codecs.h"
#include "host/image/synthetic.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

void decode(benchmark::State& state) {
  const std::vector<std::uint8_t> file = encode_jpeg(synthetic_person(0, 0, 0));
  for ([[maybe_unused]] auto pass : state) benchmark::DoNotOptimize(decode_image(file));
}
BENCHMARK(decode)->Unit(benchmark::kMicrosecond);

void resize_from(benchmark::State& state) {
  const Image image =
      resize(synthetic_person(0, 0, 0), static_cast<int>(state.range(0)), static_cast<int>(state.range(1)));
  for ([[maybe_unused]] auto pass : state) benchmark::DoNotOptimize(resize(image, 128, 48));
}
BENCHMARK(resize_from)->Args({128, 64})->Args({300, 110})->Unit(benchmark::kMicrosecond);

/// On one thread, with the images per second of each stage.
void describe(benchmark::State& state) {
  constexpr Index kImages = 16;
  const auto descriptor = static_cast<Descriptor>(state.range(0));
  const auto set = static_cast<InstructionSet>(state.range(1));
  const math::Plan plan = math::make_plan({.descriptor = descriptor});
  std::vector<std::uint8_t> pixels;
  for (int i = 0; i < kImages; ++i) {
    const Image image = resize(synthetic_person(i, 0, 0), plan.geometry.height, plan.geometry.width);
    pixels.insert(pixels.end(), image.rgb.begin(), image.rgb.end());
  }
  simd::StageSeconds seconds;
  const auto describer = simd::make_describer(plan, set, &seconds);
  const Matrix<float> rows(kImages, plan.length);
  for ([[maybe_unused]] auto pass : state) describer->describe(pixels.data(), rows);
  const auto images = static_cast<double>(state.iterations() * kImages);
  state.SetItemsProcessed(state.iterations() * kImages);
  state.SetLabel(std::string(name_of(descriptor)).append(" ").append(name_of(set)));
  state.counters["patch_logs"] = images / seconds.patch_logs;
  state.counters["region_moments"] = images / seconds.region_moments;
  state.counters["region_logs"] = images / seconds.region_logs;
}
BENCHMARK(describe)
    ->ArgsProduct({{0, 1, 2, 3}, benchmark::CreateDenseRange(0, static_cast<int>(instruction_sets().back()), 1)})
    ->Unit(benchmark::kMillisecond);

/// The latency of one image through the library, from its file's bytes.
void one_image(benchmark::State& state) {
  const std::vector<std::uint8_t> file = encode_jpeg(synthetic_person(0, 0, 0));
  const Extractor extractor(DescriptorOptions{}, {.device = Device::cpu});
  for ([[maybe_unused]] auto pass : state) {
    const Image image = decode_image(file);
    benchmark::DoNotOptimize(extractor.extract({&image, 1}));
  }
}
BENCHMARK(one_image)->Unit(benchmark::kMicrosecond)->UseRealTime();

template <class T>
void logm(benchmark::State& state) {
  const Index n = state.range(0);
  const Matrix<T> matrices(512, n * n);
  Random random(0);
  for (Index m = 0; m < matrices.rows(); ++m) {
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < i; ++j)
        matrices(m, i * n + j) = matrices(m, j * n + i) = static_cast<T>(random.uniform(-1, 1));
      matrices(m, i * n + i) = static_cast<T>(n);
    }
  }
  for ([[maybe_unused]] auto pass : state) benchmark::DoNotOptimize(spd::logm<T>(matrices));
  state.SetItemsProcessed(state.iterations() * matrices.rows());
}
BENCHMARK(logm<float>)->Arg(8)->Arg(32)->Arg(64)->UseRealTime();
BENCHMARK(logm<double>)->Arg(8)->Arg(32)->Arg(64)->UseRealTime();

}  // namespace
}  // namespace gaussid
