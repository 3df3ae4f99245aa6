#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "gaussid/diagnostics.h"
#include "gaussid/extractor.h"
#include "host/core/random.h"
#include "host/core/stopwatch.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/io/file.h"
#include "host/pipeline/operation_counts.h"
#include "host/pipeline/row_maker.h"
#include "kernels/cuda/backend.h"
#include "kernels/devices.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

constexpr Index kSampleImages = 128;

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(fs::temp_directory_path() / "gaussid-bench-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw Error(path_ + ": cannot make a temporary folder; set TMPDIR");
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  fs::path operator/(const char* name) const { return fs::path(path_) / name; }

 private:
  std::string path_;
};

/// As large as Market-1501's. Projecting costs the same whatever the directions are.
Model stand_in_model(const DescriptorOptions& descriptor) {
  constexpr Index kDirections = 171;
  const FeatureKind kind = FeatureKind::of(descriptor);
  const Index length = length_of(kind.blocks);
  Model model{kind,
              {Norm::e_l2, kind.blocks, std::vector<float>(length), {}},
              Method::xqda,
              {},
              {{kDirections, length}, std::vector<float>(kDirections)}};
  Random random(0);
  std::generate_n(model.projection.directions.data(), kDirections * length, [&] { return random.uniform(-1, 1); });
  return model;
}

class Bench {
 public:
  Bench(const Dataset& dataset, const BenchmarkOptions& options, const ComputeOptions& compute,
        const TemporaryFolder& scratch)
      : dataset_(dataset),
        options_(options),
        compute_(compute),
        scratch_(scratch),
        plan_(math::make_plan(options.descriptor)) {}

  Benchmark run() {
    result_.hardware = describe_hardware();
    host_stages();
    const bool tuned = options_.precision != Precision::exact && plan_.fits_single_precision;
    const bool exact = options_.precision != Precision::single;
    if (compute_.device != Device::cuda) {
      const InstructionSet widest = compute_.instruction_set.value_or(instruction_sets().back());
      for (const InstructionSet set : instruction_sets()) {
        if (tuned && compute_.instruction_set.value_or(set) == set) cpu_stages(set);
      }
      if (tuned) sweep({.device = Device::cpu, .instruction_set = widest}, {1, 16, 256});
      if (exact) describe_rate({.device = Device::cpu, .precision = Precision::exact}, thread_count());
    }
    if (const std::vector<int> gpus = choose_gpus(compute_, true); !gpus.empty()) {
      if (tuned) gpu_stages(gpus.front());
      if (tuned) sweep({Device::cuda, compute_.gpu}, {1, 128, 2048, 16384});
      if (exact) describe_rate({Device::cuda, compute_.gpu, Precision::exact}, Index{16} * thread_count());
    }
    return result_;
  }

 private:
  /// Calls per second, after one call to warm up.
  double repeat(const std::function<void()>& work) const {
    work();
    const Stopwatch watch;
    double calls = 0;
    for (; calls == 0 || watch.seconds() < options_.seconds; ++calls) work();
    return calls / watch.seconds();
  }

  void host_stages() {
    const Index count = std::min(kSampleImages, dataset_.size());
    const auto add = [&](const char* stage, const std::function<void(Index)>& work) {
      const double passes = repeat([&] {
        for (Index i = 0; i < count; ++i) work(i);
      });
      result_.rates.push_back({stage, "host", 1, 0, passes * static_cast<double>(count), {}});
    };
    const auto path = [&](Index i) { return dataset_.samples[i * dataset_.size() / count].path; };
    std::vector<Image> images(count);
    for (Index i = 0; i < count; ++i) images[i] = dataset_.images->read(path(i));
    if (fs::is_regular_file(path(0))) {
      std::vector<std::string> files(count);
      add("read", [&](Index i) { files[i] = read_file(path(i)); });
      add("decode", [&](Index i) {
        decode_image({reinterpret_cast<const std::uint8_t*>(files[i].data()), files[i].size()});
      });
    }
    resized_.resize(count);
    add("resize", [&](Index i) { resized_[i] = resize(images[i], plan_.geometry.height, plan_.geometry.width); });
    const File file = File::scratch();
    const std::vector<float> row(plan_.length);
    const Index bytes = plan_.length * Index{sizeof(float)};
    add("write", [&](Index i) {
      if (i == 0) file.resize(0);
      file.write(i * bytes, row.data(), bytes);
    });
  }

  Matrix<std::uint8_t> pixels(Index count) const {
    Matrix<std::uint8_t> all(count, plan_.geometry.image_bytes());
    for (Index i = 0; i < count; ++i) std::copy_n(resized_[i % resized_.size()].rgb.data(), all.cols(), &all(i, 0));
    return all;
  }

  void add_stage(const char* stage, const Limit& limit, Index batch, double seconds_per_image, double least_seconds) {
    Rate rate{stage, limit.way, 1, batch, 1 / seconds_per_image, {}};
    if (least_seconds > 0) rate.share_of_limit = least_seconds / seconds_per_image;
    result_.rates.push_back(rate);
  }

  void cpu_stages(InstructionSet set) {
    constexpr Index kBatch = 16, kCopyBytes = 64 << 20;
    const Matrix<char> buffers(2, kCopyBytes);
    std::fill_n(buffers.data(), 2 * kCopyBytes, 1);
    double operations = 0;
    const double spins = repeat([&] { operations = simd::kernels(set).spin_multiply_adds(1 << 18); });
    const Limit limit{fmt::format("cpu single {}", name_of(set)), spins * operations,
                      kCopyBytes * repeat([&] { copy(buffers.row_range(0, 1), buffers.row_range(1, 1)); })};
    result_.limits.push_back(limit);

    simd::StageSeconds seconds;
    const auto describer = simd::make_describer(plan_, set, &seconds);
    const Matrix<std::uint8_t> batch = pixels(kBatch);
    const Matrix<float> rows(kBatch, plan_.length);
    double images = 0;
    const double batches = repeat([&] {
      describer->describe(batch.data(), rows);
      images += kBatch;
    });
    const OperationCounts counts(plan_);
    const auto add = [&](const char* stage, double total, double needed) {
      add_stage(stage, limit, kBatch, total / images, needed / limit.operations_per_second);
    };
    add("pixel features", seconds.pixel_features, 0);
    if (plan_.geometry.two_level()) add("patch moments", seconds.patch_moments, counts.patch_moments);
    if (plan_.geometry.two_level()) add("patch logarithms", seconds.patch_logs, counts.patch_logs);
    add("region moments", seconds.region_moments, counts.region_moments);
    add("region logarithms", seconds.region_logs, counts.region_logs);
    add("descriptor", images / (batches * kBatch), counts.total());
  }

  void gpu_stages(int gpu) {
    constexpr Index kBatch = 512;
    const cuda::Profile profile = cuda::profile(plan_, gpu, pixels(kBatch).data(), kBatch);
    const Limit limit{"cuda single", profile.multiply_adds_per_second, profile.download_bytes_per_second};
    result_.limits.push_back(limit);
    const OperationCounts counts(plan_);
    const auto add = [&](const char* stage, double total, double least) {
      add_stage(stage, limit, kBatch, total / kBatch, least);
    };
    add("copy to device", profile.upload,
        static_cast<double>(plan_.geometry.image_bytes()) / limit.copy_bytes_per_second);
    add("pixel features", profile.pixel_features, 0);
    add("patches and region moments", profile.patches,
        (counts.total() - counts.region_logs) / limit.operations_per_second);
    add("region logarithms", profile.regions, counts.region_logs / limit.operations_per_second);
    add("copy to host", profile.download, 0);
  }

  double describe_rate(const ComputeOptions& way, Index batch) {
    const Extractor extractor(options_.descriptor, way);
    const Matrix<std::uint8_t> images = pixels(batch);
    const Matrix<float> rows(batch, extractor.length());
    const double rate = static_cast<double>(batch) * repeat([&] { extractor.extract(images.data(), rows); });
    result_.rates.push_back({"memory to memory", extractor.way(), thread_count(), batch, rate, {}});
    for (const Limit& limit : result_.limits) {
      if (limit.way != extractor.way()) continue;
      const bool gpu = way.device == Device::cuda;
      const double arithmetic =
          OperationCounts(plan_).total() / limit.operations_per_second / (gpu ? 1 : thread_count());
      const double copying = gpu ? static_cast<double>(plan_.length) * sizeof(float) / limit.copy_bytes_per_second : 0;
      result_.rates.back().share_of_limit = rate * std::max(arithmetic, copying);
    }
    return rate;
  }

  void sweep(const ComputeOptions& way, std::initializer_list<Index> batches) {
    const int cores = thread_count();
    for (int threads = 1; threads < cores; threads *= 2) {
      const ThreadLimit limit(threads);
      describe_rate(way, *std::prev(batches.end(), 2));
    }
    double rate = 0;
    for (const Index batch : batches) rate = describe_rate(way, batch);

    // The dataset's images over and over, for about four times as long as other figures take.
    Dataset files{.name = dataset_.name, .images = dataset_.images};
    const auto count = static_cast<Index>(std::clamp(4 * options_.seconds * rate, 1.0, 2e5));
    for (Index i = 0; i < count; ++i) files.samples.push_back({dataset_.samples[i % dataset_.size()].path});
    const Model model = stand_in_model(options_.descriptor);
    const auto add = [&](const char* stage, const Model* with) {
      const Extraction done = extract(files, scratch_ / "features", {options_.descriptor, with, {}}, way);
      result_.rates.push_back({stage,
                               done.record.way,
                               cores,
                               0,
                               static_cast<double>(files.size()) / done.record.seconds.at("extract"),
                               {}});
    };
    add("files to compact vectors", &model);
    files.samples.resize(std::min<Index>(count, 10'000));  // A gigabyte.
    add("files to descriptors", nullptr);
  }

  const Dataset& dataset_;
  const BenchmarkOptions& options_;
  const ComputeOptions& compute_;
  const TemporaryFolder& scratch_;
  math::Plan plan_;
  std::vector<Image> resized_;
  Benchmark result_;
};

}  // namespace

std::string describe_hardware() {
  std::string name = "unknown CPU";
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) name = trimmed(line.substr(line.find(':') + 1));
  }
  std::string text = fmt::format("{}, {}", name, counted(thread_count(), "thread"));
  for (const Gpu& gpu : survey_gpus().gpus) text += "; " + gpu.name;
  return text;
}

Benchmark benchmark(const Dataset* dataset, const BenchmarkOptions& options, const ComputeOptions& compute) {
  validate(options.descriptor);
  if (!(options.seconds >= 0 && options.seconds <= 3600)) throw OptionError("seconds must be from 0 to 3600");
  if (dataset != nullptr && !dataset->images)
    throw Error(dataset->name + " holds features, and the benchmark needs images");
  choose_gpus(compute, true);  // Refuses a missing GPU before the slow part.
  const TemporaryFolder scratch;
  std::optional<Dataset> generated;
  if (dataset == nullptr) {
    write_synthetic_dataset(scratch / "images", kSampleImages / 2);
    generated = open_dataset({scratch / "images"});
  }
  Benchmark result = Bench(generated ? *generated : *dataset, options, compute, scratch).run();
  result.input = generated ? "generated 128 x 64 JPEG files" : dataset->name;
  return result;
}

}  // namespace gaussid
