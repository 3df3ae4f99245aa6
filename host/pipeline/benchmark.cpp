#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "host/core/random.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/io/file.h"
#include "host/pipeline/bench.h"
#include "host/pipeline/operation_counts.h"
#include "host/pipeline/row_maker.h"
#include "host/pipeline/uploaded_images.h"
#include "kernels/devices.h"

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

Bench bench_on(const Dataset& dataset, const BenchmarkOptions& options) {
  Bench bench{dataset, options.descriptor, options.seconds, spread_indices(dataset.size(), kSampleImages)};
  for (const Index sample : bench.samples) bench.decoded.push_back(dataset.image(sample));
  bench.descriptor = sized_for(options.descriptor, bench.decoded.front());
  for (const Image& image : bench.decoded) {
    bench.resized.push_back(resize(image, bench.descriptor.height, bench.descriptor.width));
  }
  return bench;
}

/// From resized images in the host's memory to rows there. Returns the rate.
double time_memory_to_memory(Bench& bench, const ComputeOptions& way, Index batch) {
  const Extractor extractor(bench.descriptor, way);
  const Matrix<std::uint8_t> images = bench.pixels(batch);
  const Matrix<float> rows(batch, extractor.length());
  const double rate = static_cast<double>(batch) * bench.repeat([&] { extractor.extract(images.data(), rows); });
  bench.result.rates.push_back({"memory to memory", extractor.way(), thread_count(), batch, rate, {}});
  for (const Limit& limit : bench.result.limits) {
    if (limit.way != extractor.way()) continue;
    const bool gpu = way.device == Device::cuda;
    const double operations = OperationCounts(math::make_plan(bench.descriptor)).total();
    const double arithmetic = operations / limit.operations_per_second / (gpu ? 1 : thread_count());
    const double copying = gpu ? static_cast<double>(rows.cols()) * sizeof(float) / limit.copy_bytes_per_second : 0;
    bench.result.rates.back().share_of_limit = rate * std::max(arithmetic, copying);
  }
  return rate;
}

/// From images of the first one's size in a GPU's memory to rows there.
void time_device_to_device(Bench& bench, int gpu) {
  constexpr Index kMostImages = 2048, kMostBytes = 256 << 20;
  const Image& first = bench.decoded.front();
  const DeviceExtractor extractor(bench.descriptor, {Device::cuda, gpu});
  const Index bytes_each = std::ssize(first.rgb) + extractor.length() * Index{sizeof(float)};
  const UploadedImages images(gpu, std::vector(std::min(kMostImages, pieces(kMostBytes, bytes_each)), first));
  const double rate = static_cast<double>(images.count) * bench.repeat([&] { extractor.extract(images); });
  bench.result.rates.push_back({"device to device", "cuda single", 1, images.count, rate, {}});
}

/// The dataset's images over and over, for about four times as long as other figures take at that rate.
void time_files(Bench& bench, const ComputeOptions& way, double rate, const fs::path& folder) {
  constexpr Index kMostWrittenValues = Index{1} << 28;
  const Dataset& dataset = bench.dataset;
  Dataset files{.name = dataset.name, .images = dataset.images};
  const auto count = static_cast<Index>(std::clamp(4 * bench.seconds * rate, 1.0, 2e5));
  for (Index i = 0; i < count; ++i) files.samples.push_back(dataset.samples[i % dataset.size()]);
  const auto add = [&](const char* stage, const Model* with) {
    const Extraction done = extract(files, folder, {bench.descriptor, with, {}}, way);
    const double seconds = done.record.seconds.at("extract");
    bench.result.rates.push_back(
        {stage, done.record.way, thread_count(), 0, static_cast<double>(files.size()) / seconds, {}});
  };
  if (has_projection(default_method(bench.descriptor))) {
    const Model model = stand_in_model(bench.descriptor);
    add("files to compact vectors", &model);
  }
  files.samples.resize(std::min(count, pieces(kMostWrittenValues, length_of(blocks_of(bench.descriptor)))));
  add("files to descriptors", nullptr);
}

void sweep(Bench& bench, const ComputeOptions& way, std::initializer_list<Index> batches, const fs::path& folder) {
  const int cores = thread_count();
  for (int threads = 1; threads < cores; threads *= 2) {
    const ThreadLimit limit(threads);
    time_memory_to_memory(bench, way, *std::prev(batches.end(), 2));
  }
  double rate = 0;
  for (const Index batch : batches) rate = time_memory_to_memory(bench, way, batch);
  time_files(bench, way, rate, folder);
}

void time_gaussian_ways(Bench& bench, std::optional<Precision> precision, const ComputeOptions& compute,
                        const fs::path& folder) {
  const bool tuned = precision != Precision::exact && math::make_plan(bench.descriptor).fits_single_precision;
  const bool exact = precision != Precision::single;
  if (compute.device != Device::cuda) {
    const InstructionSet widest = compute.instruction_set.value_or(instruction_sets().back());
    for (const InstructionSet set : instruction_sets()) {
      if (tuned && compute.instruction_set.value_or(set) == set) time_cpu_stages(bench, set);
    }
    if (tuned) sweep(bench, {.device = Device::cpu, .instruction_set = widest}, {1, 16, 256}, folder);
    if (exact) time_memory_to_memory(bench, {.device = Device::cpu, .precision = Precision::exact}, thread_count());
  }
  const std::vector<int> gpus = choose_gpus(compute, true);
  if (gpus.empty()) return;
  if (tuned) {
    time_gpu_stages(bench, gpus.front());
    time_device_to_device(bench, gpus.front());
    sweep(bench, {Device::cuda, compute.gpu}, {1, 128, 2048, 16384}, folder);
  }
  if (exact) time_memory_to_memory(bench, {Device::cuda, compute.gpu, Precision::exact}, Index{16} * thread_count());
}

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
  Bench bench = bench_on(generated ? *generated : *dataset, options);
  bench.result.hardware = describe_hardware();
  bench.result.input = generated ? "generated 128 x 64 JPEG files" : dataset->name;
  time_host_stages(bench);
  if (is_face_descriptor(bench.descriptor.descriptor)) {
    measure_cpu_limit(bench, instruction_sets().back());
    sweep(bench, {.device = Device::cpu}, {1, 16, 256}, scratch / "features");  // They have this one way.
  } else {
    time_gaussian_ways(bench, options.precision, compute, scratch / "features");
  }
  return bench.result;
}

}  // namespace gaussid
