#include "gaussid/extractor.h"
#include "gaussid/projections.h"
#include "host/core/vectors.h"
#include "host/descriptor/describers.h"
#include "host/image/synthetic.h"
#include "kernels/algebra/algebra.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

using Learning = WayTest;

FeatureKind foreign(Index length) { return {std::nullopt, {{0, length}}, {}}; }

Matrix<float> distances_under(const Model& model, ConstFloatRows probes, const ComputeOptions& compute = {}) {
  const RowsInMemory rows(probes);
  return vector_distances(embed(model, rows, compute), embed(model, rows, compute), model.distance, compute)
      ->to_matrix();
}

TEST_P(Learning, XqdaMatchesTheOracleInEveryForm) {
  for (const char* shape : {"few_images", "many_images", "no_cameras", "iterated_gram", "iterated_scatters"}) {
    const std::string name = std::string("xqda_") + shape;
    const RowsInMemory rows(case_matrix(name));
    for (const Solver solver : {Solver::eig, Solver::svd}) {
      const Recipe recipe{.norm = Norm::none, .xqda = {.solver = solver}};
      const Model model = train(rows, foreign(rows.cols()), case_labels(name + "_labels"), recipe, compute());
      EXPECT_LT(relative_error(distances_under(model, case_matrix(name + "_probes"), compute()),
                               case_matrix(name + '_' + std::string(name_of(solver)))),
                exact() ? 1e-5 : 1e-3)
          << shape << " by " << name_of(solver);
    }
  }
}

TEST_P(Learning, NormalizationsMatchTheOracle) {
  const auto blocks =
      blocks_of({.descriptor = Descriptor::hgd, .colors = {ColorSpace::rgb}, .height = 32, .width = 16, .strips = 1});
  for (const Norm norm : {Norm::l2, Norm::e_l2, Norm::i_l2}) {
    const Matrix<float> rows = case_matrix("norm_rows");
    normalize(fit_normalizer(RowsInMemory(rows.row_range(0, 9)), norm, blocks, compute()), rows, compute());
    EXPECT_LT(largest_block_error(rows, case_matrix("norm_" + std::string(name_of(norm))), blocks),
              exact() ? 1e-6 : 1e-3)
        << name_of(norm);
  }
}

TEST_P(Learning, TheTangentMapAtTheIdentityOnlyRescales) {
  const std::vector<Block> blocks{{0, 1081, 1, 46}};
  Normalizer identity{Norm::i_l2, blocks, {}, std::vector<double>(whitener_values(blocks))};
  for (std::size_t i = 0; i < identity.whiteners.size(); i += 47) identity.whiteners[i] = 1;
  const Matrix<float> all = case_matrix("norm_rows"), expected = case_matrix("norm_l2");
  normalize(identity, all.block(0, 0, 1, 1081), compute());
  EXPECT_LT(largest_block_error(all.row_range(0, 1), expected.row_range(0, 1), blocks), 1e-4);
}

TEST_P(Learning, CompactVectorsFromImagesEqualThoseFromDescriptors) {
  const DescriptorOptions options{.colors = {ColorSpace::rgb, ColorSpace::nrng}, .height = 16, .width = 8, .strips = 1};
  std::vector<Image> images;
  std::vector<Label> labels;
  for (int i = 0; i < 20; ++i) {
    images.push_back(synthetic_person(i / 2, i % 2, 0));
    labels.push_back({i / 2, i % 2});
  }
  const ComputeOptions cpu{.device = Device::cpu, .precision = Precision::exact};
  const Matrix<float> rows = Extractor(options, cpu).extract(images);
  for (const Distance distance : {Distance::squared, Distance::cosine}) {
    const Model model = train(RowsInMemory(rows), FeatureKind::of(options), labels, {.distance = distance}, cpu);
    EXPECT_LT(relative_error(Extractor(model, compute()).extract(std::span(images).first(2)),
                             embed(model, RowsInMemory(rows.row_range(0, 2)), cpu)),
              1e-3);
  }
}

GAUSSID_ON_ALL_WAYS(Learning);

TEST(Normalizer, LeavesABlockOfZerosAtZero) {
  const auto rows = matrix_of<float>({{0, 0, 3, 4}});
  normalize({Norm::l2, {{0, 2}, {2, 2}}}, rows);
  EXPECT_THAT(std::vector(rows.data(), rows.data() + 4),
              testing::ElementsAre(0, 0, testing::FloatEq(0.6F), testing::FloatEq(0.8F)));
}

TEST(Xqda, NamesWhatTheLabelsLack) {
  const RowsInMemory rows(matrix_of<float>({{1, 0}, {0, 1}, {1, 1}}));
  const auto fitting = [&](const std::vector<Label>& labels) { return [&rows, labels] { fit_xqda(rows, labels); }; };
  EXPECT_THAT(fitting({{1, 1}, {1, 2}, {1, 3}}), FailsWith("only one identity"));
  EXPECT_THAT(fitting({{1, 1}, {1, 1}, {2, 2}}), FailsWith("no cross-camera pair"));
  EXPECT_THAT(fitting({{1, 1}, {2, 2}}), FailsWith("3 rows of features but 2 labels"));
}

TEST(Xqda, KeepsOneFiniteDirectionWhenAllImagesAreAlike) {
  const std::vector<Label> labels{{1, 1}, {1, 2}, {2, 1}, {2, 2}};
  for (const Index length : {2, 50}) {
    for (const Solver solver : {Solver::eig, Solver::svd}) {
      const Projection projection = fit_xqda(RowsInMemory(Matrix<float>(4, length)), labels, {.solver = solver});
      ASSERT_EQ(projection.directions.rows(), 1);
      EXPECT_TRUE(std::isfinite(squared_norm(projection.directions.row(0))));
    }
  }
}

TEST(Xqda, FindsAnEigenvalueThatRepeatsMoreOftenThanABlockHasRows) {
  constexpr int kIdentities = 450;
  const Matrix<float> rows(Index{2} * kIdentities, 1000);
  std::vector<Label> labels;
  for (int i = 0; i < rows.rows(); ++i) {
    rows(i, i / 2) = 1;
    labels.push_back({i / 2, i % 2});
  }
  EXPECT_EQ(fit_xqda(RowsInMemory(rows), labels).directions.rows(), kIdentities - 1);
}

TEST(Xqda, KeepsTheBestDirectionsWhenAskedForFew) {
  const RowsInMemory rows(case_matrix("xqda_iterated_gram"));
  const std::vector<Label> labels = case_labels("xqda_iterated_gram_labels");
  const Projection all = fit_xqda(rows, labels), few = fit_xqda(rows, labels, {.components = 3});
  ASSERT_EQ(few.directions.rows(), 3);
  for (Index i = 0; i < 3; ++i)
    EXPECT_NEAR(squared_norm(few.directions.row(i)) / squared_norm(all.directions.row(i)), 1, 1e-3);
}

TEST(Xqda, AHigherMinRatioKeepsFewerDirectionsAndShortensThem) {
  const RowsInMemory rows(case_matrix("xqda_many_images"));
  const std::vector<Label> labels = case_labels("xqda_many_images_labels");
  const auto fit = [&](double ratio) { return fit_xqda(rows, labels, {.min_ratio = ratio}).directions; };
  const Matrix<float> one = fit(1), two = fit(2), three = fit(3);
  EXPECT_LT(three.rows(), one.rows());
  // A squared length is linear in the threshold.
  EXPECT_NEAR((squared_norm(one.row(0)) + squared_norm(three.row(0))) / squared_norm(two.row(0)), 2, 1e-5);
  EXPECT_LT(squared_norm(two.row(0)), squared_norm(one.row(0)));
}

TEST(Xqda, GivesTheSameBitsOnOneThread) {
  const RowsInMemory rows(case_matrix("xqda_iterated_gram"));
  const std::vector<Label> labels = case_labels("xqda_iterated_gram_labels");
  const Projection parallel = fit_xqda(rows, labels, {}, {.device = Device::cpu});
  const ThreadLimit limit(1);
  EXPECT_EQ(relative_error(fit_xqda(rows, labels, {}, {.device = Device::cpu}).directions, parallel.directions), 0);
}

TEST(Pca, RefusesAShareOfMoreDimensionsThanLapackCanDecompose) {
  struct Huge final : FeatureRows {
    Index rows() const override { return kLargestEigenproblem + 1; }
    Index cols() const override { return rows(); }
    void read(std::span<const Index> /*rows*/, FloatRows /*out*/) const override {}
  };
  EXPECT_THAT([] { fit_pca(Huge(), {}, {.device = Device::cpu}); }, FailsWith("a count of at most 2730"));
}

// The first size whose workspace length, as a float, is too small.
TEST(Algebra, DiagonalizesWhereLapacksOwnWorkspaceQueryFallsShort) {
  constexpr Index kSize = 2895;
  const Matrix<float> matrix(kSize, kSize);
  for (Index i = 0; i < kSize; ++i) matrix(i, i) = static_cast<float>(i);
  EXPECT_EQ(make_cpu_algebra<float>()->diagonalize(matrix).back(), kSize - 1);
}

}  // namespace
}  // namespace gaussid::test
