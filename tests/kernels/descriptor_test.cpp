#include "gaussid/extractor.h"
#include "host/descriptor/describers.h"
#include "host/image/synthetic.h"
#include "host/io/file.h"
#include "host/io/settings_json.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

using Descriptors = WayTest;

Json descriptor_cases() { return Json::parse(read_file(case_file("descriptors.json"))); }

void expect_oracle(const Json& entry, const ComputeOptions& compute) {
  const FeatureKind kind = feature_kind_from(entry["settings"]);
  const std::vector<std::string> names = entry["images"];
  std::vector<Image> images;
  images.reserve(names.size());
  for (const std::string& name : names) images.push_back(read_image(case_file(name + ".png")));
  const Extractor extractor(*kind.descriptor, compute);
  ASSERT_EQ(extractor.device(), compute.device);
  const Matrix<float> rows = extractor.extract(images), expected = case_matrix(entry["name"]);
  ASSERT_EQ(rows.cols(), expected.cols());
  for (Index i = 0; i < rows.rows(); ++i) {
    // Two colors make a patch's covariance singular, and coc has nothing else to go on.
    const bool two_color_coc = kind.descriptor->descriptor == Descriptor::coc && names[i].ends_with("stripes");
    const double tolerance = compute.precision == Precision::exact ? 1e-6 : two_color_coc ? 5e-3 : 1e-3;
    EXPECT_LE(largest_block_error(rows.row_range(i, 1), expected.row_range(i, 1), kind.blocks), tolerance)
        << entry["name"] << " on " << names[i];
  }
}

TEST_P(Descriptors, MatchTheOracle) {
  for (const Json& entry : descriptor_cases()) {
    if (!emulated() || entry["emulate"]) expect_oracle(entry, compute());
  }
}

/// Short enough for the sanitizers that look for races.
TEST_P(Descriptors, MatchTheOracleOnOneSmallCase) {
  for (const Json& entry : descriptor_cases()) {
    if (entry["name"] == "hgd_small" || entry["name"] == "wide") expect_oracle(entry, compute());
  }
}

TEST_P(Descriptors, DoNotDependOnBatchOrThreads) {
  const Extractor extractor({.colors = {ColorSpace::nrng}, .height = 24, .width = 10, .strips = 2}, compute());
  std::vector<Image> images(emulated() ? 3 : 45);
  for (int i = 0; i < std::ssize(images); ++i) images[i] = synthetic_person(i, 0, 0);
  const Matrix<float> together = extractor.extract(images);
  const ThreadLimit limit(1);
  for (Index i = 0; i < together.rows(); ++i) {
    EXPECT_EQ(relative_error(extractor.extract({&images[i], 1}), together.row_range(i, 1)), 0) << "image " << i;
  }
}

GAUSSID_ON_ALL_WAYS(Descriptors);

TEST(Resize, EqualsTheOracleToTheLastLevel) {
  const Json cases = descriptor_cases();
  for (const std::string name : cases[0]["images"]) {
    EXPECT_TRUE(resize(read_image(case_file(name + ".png")), 128, 48).rgb ==
                read_image(case_file(name + ".resized.png")).rgb)
        << name;
  }
}

TEST(DescriptorOptions, GiveTheDocumentedLengths) {
  const std::vector<Index> lengths{27'622, 16'828, 44'450, 16'828, 1'197, 952, 952, 217};
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    EXPECT_EQ(length_of(blocks_of({.descriptor = static_cast<Descriptor>(i)})), lengths[i]);
  }
}

TEST(DescriptorOptions, NameWhatIsInvalidAndTheNearestValidValues) {
  EXPECT_THAT([] { validate(DescriptorOptions{.patch = 4}); }, FailsWith("3 and 5"));
  EXPECT_THAT([] { validate(DescriptorOptions{.strips = 6}); },
              FailsWith("strips: 3 or 7; or a size of height 126 or 139"));
  EXPECT_THAT([] { validate(DescriptorOptions{.stride = 0}); }, FailsWith("stride is 0"));
  EXPECT_THAT([] { validate(DescriptorOptions{.epsilon = NAN}); }, FailsWith("epsilon"));
  EXPECT_THAT([] { validate(DescriptorOptions{.colors = {}}); }, FailsWith("color"));
}

}  // namespace
}  // namespace gaussid::test
