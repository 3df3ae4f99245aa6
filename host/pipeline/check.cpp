#include <fmt/core.h>

#include "gaussid/diagnostics.h"
#include "gaussid/extractor.h"
#include "host/core/random.h"
#include "host/descriptor/describers.h"
#include "host/image/codecs.h"
#include "host/image/synthetic.h"
#include "host/pipeline/uploaded_images.h"
#include "kernels/devices.h"

namespace gaussid {
namespace {

struct NamedWay {
  std::string name;
  ComputeOptions compute;
};

std::vector<NamedWay> ways_to_check(const ComputeOptions& allowed) {
  std::vector<NamedWay> ways;
  for (const InstructionSet set : instruction_sets()) {
    if (allowed.device == Device::cuda || allowed.instruction_set.value_or(set) != set) continue;
    ways.push_back({fmt::format("cpu single {}", name_of(set)), {.device = Device::cpu, .instruction_set = set}});
  }
  for (const int gpu : choose_gpus(allowed, true)) {
    for (const Precision precision : {Precision::single, Precision::exact}) {
      ways.push_back({fmt::format("cuda:{} {}", gpu, name_of(precision)), {Device::cuda, gpu, precision}});
    }
  }
  return ways;
}

Image noise(int height, int width) {
  Image image = blank_image(height, width);
  Random random(0);
  for (std::uint8_t& value : image.rgb) value = static_cast<std::uint8_t>(random.next());
  return image;
}

/// A figure, noise, black, and dark stripes, which give the worst-conditioned regions.
std::vector<Image> test_images() {
  std::vector<Image> images{synthetic_person(1, 0, 0), noise(128, 48), blank_image(128, 48), blank_image(128, 48)};
  for (std::size_t i = 0; i < images[3].rgb.size(); ++i) images[3].rgb[i] = i / 3 % 4 < 2 ? 3 : 0;
  return images;
}

struct Subject {
  std::string name;
  std::function<Matrix<float>(const ComputeOptions&)> compute;
  std::vector<Block> blocks;  ///< Empty to judge whole rows.
  double tolerance = 0;       ///< 0 for the precision's own.
};

/// Distances among a few figures under a model trained on them. Unlike directions, they have no arbitrary signs.
Matrix<float> trained_distances(Norm norm, const ComputeOptions& compute) {
  constexpr int kIdentities = 6;
  std::vector<Image> images;
  std::vector<Label> labels;
  for (int i = 0; i < 2 * kIdentities; ++i) {
    images.push_back(synthetic_person(i / 2, i % 2, 0));
    labels.push_back({i / 2, i % 2});
  }
  const DescriptorOptions options{.colors = {ColorSpace::lab}, .height = 32, .width = 16, .strips = 1};
  const RowsInMemory features(
      Extractor(options, {.device = Device::cpu, .precision = compute.precision}).extract(images));
  const Model model = train(features, FeatureKind::of(options), labels, {.norm = norm}, compute);
  const Matrix<float> vectors = Extractor(model, compute).extract(images);
  return vector_distances(Matrix<float>::copy_of(vectors), Matrix<float>::copy_of(vectors), model.distance, compute)
      ->to_matrix();
}

std::vector<Subject> subjects() {
  std::vector<Subject> all;
  for (const Descriptor descriptor : {Descriptor::gog, Descriptor::zoz, Descriptor::gauss}) {
    const DescriptorOptions options{.descriptor = descriptor};
    all.push_back(
        {std::string(name_of(descriptor)),
         [options](const ComputeOptions& compute) { return Extractor(options, compute).extract(test_images()); },
         blocks_of(options)});
  }
  for (const Norm norm : {Norm::e_l2, Norm::i_l2}) {
    all.push_back({fmt::format("{} and xqda", name_of(norm)),
                   [norm](const ComputeOptions& compute) { return trained_distances(norm, compute); },
                   {},
                   tolerance_of(Precision::single)});
  }
  return all;
}

Check measured(Check check, const std::function<double()>& error) {
  try {
    check.error = error();
  } catch (const Error& failure) {
    check.failure = failure.what();
  }
  return check;
}

/// In levels, on one batch of mixed sizes.
double mixed_resizing_error(int gpu) {
  const std::vector<Image> images{noise(128, 64), noise(128, 64), noise(256, 128), noise(300, 97),
                                  noise(57, 31),  noise(128, 48), noise(160, 48),  noise(1, 1)};
  return resizing_error(gpu, images, 128, 48);
}

double device_memory_error(int gpu) {
  const std::vector<Image> images{resize(synthetic_person(1, 0, 0), 150, 70), noise(150, 70)};
  const DescriptorOptions options;
  const DeviceRows rows = DeviceExtractor(options, {Device::cuda, gpu}).extract(UploadedImages(gpu, images));
  const Extractor reference(options, {.device = Device::cpu, .precision = Precision::exact});
  return largest_block_error(rows.to_host(), reference.extract(images), blocks_of(options));
}

}  // namespace

std::vector<Check> check_devices(const ComputeOptions& compute) {
  const std::vector<NamedWay> ways = ways_to_check(compute);
  std::vector<Check> checks;
  for (const Subject& subject : subjects()) {
    const Matrix<float> expected = subject.compute({.device = Device::cpu, .precision = Precision::exact});
    const std::vector<Block> blocks =
        subject.blocks.empty() ? std::vector<Block>{{0, expected.cols()}} : subject.blocks;
    for (const NamedWay& way : ways) {
      const double tolerance = subject.tolerance > 0 ? subject.tolerance : tolerance_of(way.compute.precision);
      checks.push_back(measured({way.name, subject.name, 0, tolerance},
                                [&] { return largest_block_error(subject.compute(way.compute), expected, blocks); }));
    }
  }
  for (const NamedWay& way : ways) {
    if (way.compute.device != Device::cuda || way.compute.precision != Precision::single) continue;
    const int gpu = way.compute.gpu.value_or(0);
    checks.push_back(measured({way.name, "resizing"}, [&] { return mixed_resizing_error(gpu); }));
    checks.push_back(measured({way.name, "gog in device memory", 0, tolerance_of(Precision::single)},
                              [&] { return device_memory_error(gpu); }));
  }
  return checks;
}

}  // namespace gaussid
