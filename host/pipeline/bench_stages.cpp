#include <fmt/core.h>

#include "host/face/face_describer.h"
#include "host/io/file.h"
#include "host/pipeline/bench.h"
#include "host/pipeline/operation_counts.h"
#include "kernels/cuda/backend.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

void add_stage(Bench& bench, const char* stage, const Limit& limit, Index batch, double seconds_per_image,
               double least_seconds) {
  Rate rate{stage, limit.way, 1, batch, 1 / seconds_per_image, {}};
  if (least_seconds > 0) rate.share_of_limit = least_seconds / seconds_per_image;
  bench.result.rates.push_back(rate);
}

}  // namespace

void time_host_stages(Bench& bench) {
  const DescriptorOptions& options = bench.descriptor;
  const Index count = std::ssize(bench.samples);
  const auto add = [&](const char* stage, const char* way, const std::function<void(Index)>& work) {
    const double passes = bench.repeat([&] {
      for (Index i = 0; i < count; ++i) work(i);
    });
    bench.result.rates.push_back({stage, way, 1, 0, passes * static_cast<double>(count), {}});
  };
  const auto path = [&](Index i) { return bench.dataset.samples[bench.samples[i]].path; };
  if (fs::is_regular_file(path(0))) {
    std::vector<std::string> files(count);
    add("read", "host", [&](Index i) { files[i] = read_file(path(i)); });
    add("decode", "host", [&](Index i) {
      decode_image({reinterpret_cast<const std::uint8_t*>(files[i].data()), files[i].size()});
    });
  }
  std::vector<float> row(length_of(blocks_of(options)));
  if (is_face_descriptor(options.descriptor)) {
    std::vector<Matrix<float>> levels(count);
    add("gray levels and resize", "host", [&](Index i) { levels[i] = face_levels(bench.decoded[i], options); });
    const FaceDescriber describe = make_face_describer(options);
    add("descriptor", "cpu single", [&](Index i) { describe(levels[i], row); });
  } else {
    add("resize", "host", [&](Index i) { resize(bench.decoded[i], options.height, options.width); });
  }
  const File file = File::scratch();
  const Index bytes = std::ssize(row) * Index{sizeof(float)};
  add("write", "host", [&](Index i) {
    if (i == 0) file.resize(0);
    file.write(i * bytes, row.data(), bytes);
  });
}

Limit measure_cpu_limit(Bench& bench, InstructionSet set) {
  constexpr Index kCopyBytes = 64 << 20;
  const Matrix<char> buffers(2, kCopyBytes);
  std::fill_n(buffers.data(), 2 * kCopyBytes, 1);
  double operations = 0;
  const double spins = bench.repeat([&] { operations = simd::kernels(set).spin_multiply_adds(1 << 18); });
  const Limit limit{fmt::format("cpu single {}", name_of(set)), spins * operations,
                    kCopyBytes * bench.repeat([&] { copy(buffers.row_range(0, 1), buffers.row_range(1, 1)); })};
  return bench.result.limits.emplace_back(limit);
}

void time_cpu_stages(Bench& bench, InstructionSet set) {
  constexpr Index kBatch = 16;
  const math::Plan plan = math::make_plan(bench.descriptor);
  const Limit limit = measure_cpu_limit(bench, set);
  simd::StageSeconds seconds;
  const auto describer = simd::make_describer(plan, set, &seconds);
  const Matrix<std::uint8_t> batch = bench.pixels(kBatch);
  const Matrix<float> rows(kBatch, plan.length);
  double images = 0;
  const double batches = bench.repeat([&] {
    describer->describe(batch.data(), rows);
    images += kBatch;
  });
  const OperationCounts counts(plan);
  const auto add = [&](const char* stage, double total, double needed) {
    add_stage(bench, stage, limit, kBatch, total / images, needed / limit.operations_per_second);
  };
  add("pixel features", seconds.pixel_features, 0);
  if (plan.geometry.two_level()) add("patch moments", seconds.patch_moments, counts.patch_moments);
  if (plan.geometry.two_level()) add("patch logarithms", seconds.patch_logs, counts.patch_logs);
  add("region moments", seconds.region_moments, counts.region_moments);
  add("region logarithms", seconds.region_logs, counts.region_logs);
  add("descriptor", images / (batches * kBatch), counts.total());
}

void time_gpu_stages(Bench& bench, int gpu) {
  constexpr Index kMostImages = 512;
  const math::Plan plan = math::make_plan(bench.descriptor);
  std::vector<Image> batch(std::clamp<Index>(kMostImages * 128 * 48 / plan.geometry.pixels(), 1, kMostImages));
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const std::size_t sample = i % bench.decoded.size();
    const bool uploaded = std::ssize(bench.decoded[sample].rgb) <= cuda::kLargestUploadBytes;
    batch[i] = uploaded ? bench.decoded[sample] : bench.resized[sample];
  }
  const cuda::Profile profile = cuda::profile(plan, gpu, batch);
  const Limit limit{"cuda single", profile.multiply_adds_per_second, profile.download_bytes_per_second};
  bench.result.limits.push_back(limit);
  const OperationCounts counts(plan);
  const auto images = static_cast<double>(profile.images);
  const auto add = [&](const char* stage, double total, double least) {
    add_stage(bench, stage, limit, profile.images, total / images, least);
  };
  add("copy to device", profile.upload,
      static_cast<double>(profile.uploaded_bytes) / images / limit.copy_bytes_per_second);
  add("resize", profile.resize, 0);
  add("pixel features", profile.pixel_features, 0);
  add("patches and region moments", profile.patches,
      (counts.total() - counts.region_logs) / limit.operations_per_second);
  add("region logarithms", profile.regions, counts.region_logs / limit.operations_per_second);
  add("copy to host", profile.download, 0);
}

}  // namespace gaussid
