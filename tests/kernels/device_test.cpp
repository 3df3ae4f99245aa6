// Resizing on a GPU, images and rows in its memory, and the projection methods on its algebra.

#include "gaussid/projections.h"
#include "host/core/random.h"
#include "host/descriptor/describers.h"
#include "host/image/codecs.h"
#include "host/image/synthetic.h"
#include "host/pipeline/uploaded_images.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

using OnDevice = WayTest;

const ComputeOptions kReference{.device = Device::cpu, .precision = Precision::exact};
const DescriptorOptions kSmall{.colors = {ColorSpace::nrng}, .height = 12, .width = 7, .strips = 1};

std::vector<Image> figures(int count) {
  std::vector<Image> images(count);
  for (int i = 0; i < count; ++i) images[i] = resize(synthetic_person(i / 2, i % 2, 0), 31, 18);
  return images;
}

/// With only black and white, sums often land on exact halves and outside the range of levels.
Image noise(int height, int width, bool two_levels, Random& random) {
  Image image = blank_image(height, width);
  for (std::uint8_t& value : image.rgb)
    value = static_cast<std::uint8_t>(two_levels ? random.next() % 2 * 255 : random.next());
  return image;
}

TEST_P(OnDevice, ResizingEqualsTheHostsToTheLastLevel) {
  if (exact()) GTEST_SKIP() << "the exact path resizes on the host";
  Random random(1);
  std::vector<Image> images;
  for (const int height : {1, 3, 16, 24, 32, 48, 101}) {
    for (const int width : {1, 5, 12, 16, 16, 77})
      images.push_back(noise(height, width, images.size() % 2 == 0, random));
  }
  EXPECT_EQ(resizing_error(0, images, 24, 12), 0);
  const std::vector<Image> large{noise(256, 256, false, random), noise(128, 64, true, random),
                                 noise(900, 9, false, random)};
  EXPECT_EQ(resizing_error(0, large, 128, 48), 0);
}

TEST_P(OnDevice, MirroredRowsEqualTheHosts) {
  DescriptorOptions options = kSmall;
  options.mirror = true;
  const std::vector<Image> images = figures(3);
  const DeviceExtractor extractor(options, compute());
  EXPECT_EQ(extractor.stays_on_device(), !exact());
  EXPECT_LT(largest_block_error(extractor.extract(UploadedImages(0, images)).to_host(),
                                Extractor(options, kReference).extract(images), blocks_of(options)),
            tolerance_of(compute().precision));
}

TEST_P(OnDevice, StridesMayBeAnything) {
  std::vector<Image> images = figures(3);
  const UploadedImages uploaded(0, images);
  // Every second image, cut to the descriptor's size, with its channels reversed.
  DeviceImages view = uploaded;
  view.data += 2 * view.channel_stride;
  view.channel_stride *= -1;
  view.image_stride *= 2;
  view.count = 2;
  view.height = kSmall.height;
  view.width = kSmall.width;
  images.erase(images.begin() + 1);
  for (Image& image : images) {
    image = crop(image, {0, 0, view.width, view.height});
    for (std::size_t i = 0; i < image.rgb.size(); i += 3) std::swap(image.rgb[i], image.rgb[i + 2]);
  }
  EXPECT_EQ(relative_error(DeviceExtractor(kSmall, compute()).extract(view).to_host(),
                           Extractor(kSmall, compute()).extract(images)),
            0);
}

TEST_P(OnDevice, ModelsGiveTheHostsVectors) {
  const std::vector<Image> images = figures(20), two = figures(2);
  std::vector<Label> labels(images.size());
  for (int i = 0; i < std::ssize(labels); ++i) labels[i] = {i / 2, i % 2};
  const RowsInMemory rows(Extractor(kSmall, kReference).extract(images));
  for (const Recipe& recipe :
       {Recipe{}, Recipe{.norm = Norm::none, .method = Method::pca, .distance = Distance::cosine}, Recipe{.hubness = 1},
        Recipe{.per_strip = true}}) {
    const Model model = train(rows, FeatureKind::of(kSmall), labels, recipe, kReference);
    const DeviceExtractor extractor(model, compute());
    EXPECT_EQ(extractor.stays_on_device(), !exact() && recipe.hubness == 0 && !recipe.per_strip);
    EXPECT_LT(
        relative_error(extractor.extract(UploadedImages(0, two)).to_host(), Extractor(model, kReference).extract(two)),
        1e-3);
  }
}

TEST_P(OnDevice, FaceDescriptorsComeThroughTheHost) {
  const DescriptorOptions options{.descriptor = Descriptor::pixels, .height = 10, .width = 8};
  const std::vector<Image> images = figures(3);
  const DeviceExtractor extractor(options, compute());
  EXPECT_FALSE(extractor.stays_on_device());
  EXPECT_EQ(relative_error(extractor.extract(UploadedImages(0, images)).to_host(),
                           Extractor(options, kReference).extract(images)),
            0);
}

TEST_P(OnDevice, WrongImagesAreRefused) {
  const DeviceExtractor extractor(kSmall, compute());
  const Image image = figures(1).front();
  EXPECT_THAT(
      [&] {
        extractor.extract({image.rgb.data(), 0, 1, image.height, image.width});
      },
      FailsWith("not in the memory of GPU 0"));
  EXPECT_THROW(extractor.extract({image.rgb.data(), 0, 1, 0, image.width}), ImageError);
  EXPECT_THAT([&] { extractor.extract({image.rgb.data(), 0, -1, 4, 4}); }, FailsWith("no matrix of -1"));
  EXPECT_EQ(extractor.extract({}).to_host().rows(), 0);
}

TEST_P(OnDevice, TheProfileTimesTheResizingOfWhatItUploads) {
  if (exact()) GTEST_SKIP() << "only the tuned path has stages";
  const cuda::Profile profile = cuda::profile(math::make_plan(kSmall), 0, figures(2));
  EXPECT_EQ(profile.images, 2);
  EXPECT_EQ(profile.uploaded_bytes, 2 * 31 * 18 * 3);
  EXPECT_GT(profile.resize, 0);
  EXPECT_GT(profile.multiply_adds_per_second, 0);
}

/// Identities differ along the first few columns, by less and less.
Matrix<float> clusters(std::span<const Label> labels, Index cols) {
  Matrix<float> rows(std::ssize(labels), cols);
  Random random(2);
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < cols; ++j) rows(i, j) = static_cast<float>(random.uniform(-1, 1));
    rows(i, labels[i].identity) += static_cast<float>(20 - 3 * labels[i].identity);
  }
  return rows;
}

// Either side may be the shorter, and the larger of each pair is trained in single precision.
TEST_P(OnDevice, PcaAndFisherAgreeWithTheCpu) {
  for (const auto& [count, cols] : {std::pair(40, 12), {20, 50}, {900, 300}, {300, 900}}) {
    std::vector<Label> labels(count);
    for (int i = 0; i < count; ++i) labels[i] = {i % 5, 0};
    const RowsInMemory rows(clusters(labels, cols));
    const auto expect_same = [&](const std::function<Projection(const ComputeOptions&)>& fit) {
      EXPECT_LT(relative_error(fit(compute()).directions, fit(kReference).directions), exact() ? 1e-6 : 1e-3)
          << rows.rows() << " x " << rows.cols();
    };
    expect_same([&](const ComputeOptions& on) { return fit_pca(rows, {.count = 4}, on); });
    expect_same([&](const ComputeOptions& on) { return fit_fisher(rows, labels, {}, {}, on); });
  }
}

std::vector<Way> gpu_ways() {
  std::vector<Way> ways = all_ways();
  std::erase_if(ways, [](const Way& way) { return way.compute.device != Device::cuda; });
  return ways;
}

INSTANTIATE_TEST_SUITE_P(Ways, OnDevice, testing::ValuesIn(gpu_ways()), [](const auto& way) { return way.param.name; });

}  // namespace
}  // namespace gaussid::test
