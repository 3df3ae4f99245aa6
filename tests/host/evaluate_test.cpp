#include "gaussid/evaluate.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "host/core/vectors.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

constexpr Index kQueries = 60;

using Matching = WayTest;

TEST_P(Matching, RerankingMatchesTheOracle) {
  const Matrix<float> x = case_matrix("rank_vectors");
  const auto rerank = [&](const RerankOptions& options) {
    return reranked_distances(Matrix<float>::copy_of(x.row_range(0, kQueries)),
                              Matrix<float>::copy_of(x.row_range(kQueries, x.rows() - kQueries)), Distance::euclidean,
                              options, compute())
        ->to_matrix();
  };
  EXPECT_LT(relative_error(rerank({}), case_matrix("rank_reranked")), 1e-6);
  EXPECT_LT(relative_error(rerank({7, 1, 0.1, true}), case_matrix("rank_reranked_other")), 1e-6);
}

TEST_P(Matching, DistancesKeepTheirDigitsFarFromTheOrigin) {
  const auto distances = [&](float offset, Distance distance) {
    return vector_distances(matrix_of<float>({{offset + 3, 4}}), matrix_of<float>({{offset, 0}, {offset + 3, 0}}),
                            distance, compute())
        ->to_matrix();
  };
  EXPECT_EQ(relative_error(distances(1e6, Distance::euclidean), matrix_of<float>({{5, 4}})), 0);
  EXPECT_EQ(relative_error(distances(1e6, Distance::squared), matrix_of<float>({{25, 16}})), 0);
  EXPECT_LT(relative_error(distances(0, Distance::cosine), matrix_of<float>({{1, 0.4F}})), 1e-6);
}

GAUSSID_ON_ALL_WAYS(Matching);

TEST(Ranking, MatchesTheOracleWithTiesJunkAndManyMatches) {
  const Matrix<float> distances = case_matrix("rank_distances");
  const std::vector<Label> labels = case_labels("rank_labels");
  const Scores s =
      evaluate(*stored_distances(distances), std::span(labels).first(kQueries), std::span(labels).subspan(kQueries));
  const auto scores = matrix_of<double>(
      {{static_cast<double>(s.queries), s.rank(1), s.rank(5), s.rank(10), s.rank(20), s.map, s.map_trapezoid, s.minp}});
  const Matrix<float> expected = case_matrix("rank_scores");
  for (Index j = 0; j < expected.cols(); ++j) EXPECT_NEAR(scores(0, j), expected(0, j), 1e-7) << j;
  EXPECT_EQ(s.queries + s.unmatched, kQueries);
}

RC_GTEST_PROP(Ranking, CountingEqualsAStableSort, (const std::vector<std::pair<std::uint8_t, std::uint8_t>>& entries)) {
  const Matrix<float> row(1, std::ssize(entries) + 1);
  std::vector<Label> gallery{{0, 1}};
  row(0, 0) = 2;
  for (const auto& [distance, label] : entries) {
    row(0, std::ssize(gallery)) = distance % 6 == 5 ? HUGE_VALF : static_cast<float>(distance % 6);
    gallery.push_back({label % 4 - 1, label / 4 % 2});
  }
  std::vector<Index> order = indices(row.cols());
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return row(0, a) < row(0, b); });
  double rank = 0, found = 0, precision = 0;
  for (const Label& label : picked(gallery, order)) {
    if (label.identity == Label::kJunk || (label.identity == 0 && label.camera == 0)) continue;
    ++rank;
    if (label.identity == 0) precision += ++found / rank;
  }
  RC_ASSERT(std::abs(evaluate(*stored_distances(row), std::vector<Label>{{0, 0}}, gallery).map - precision / found) <
            1e-12);
}

TEST(Ranking, MultiShotAveragesOverCrossCameraPairs) {
  // Person 1's best single image is the nearest, but on average person 2 is nearer. The last column is the same camera.
  const auto distances = matrix_of<float>({{0, 9, 4, 0}, {9, 9, 4, 0}});
  const std::vector<Label> queries{{1, 1}, {1, 1}}, gallery{{1, 2}, {1, 2}, {2, 2}, {3, 1}};
  const Scores scores = evaluate_multi_shot(*stored_distances(distances), queries, gallery);
  EXPECT_EQ(scores.queries, 1);
  EXPECT_THAT(scores.cmc, testing::ElementsAre(0, 1, 1));
}

TEST(Ranking, NamesWhatIsWrong) {
  const std::vector<Label> one{{1, 1}}, other{{1, 2}};
  const auto fine = matrix_of<float>({{1}}), broken = matrix_of<float>({{NAN}});
  EXPECT_THAT([&] { evaluate(*stored_distances(fine), one, one); }, FailsWith("no query has a true match"));
  EXPECT_THAT([&] { evaluate(*stored_distances(broken), one, other); }, FailsWith("NaN"));
  EXPECT_THAT([&] { evaluate(*stored_distances(fine), one, {}); }, FailsWith("0 gallery labels"));
}

TEST(Reranking, StaysFiniteOnIdenticalAndTinyGalleries) {
  for (const Index size : {1, 3, 40}) {
    const Matrix<float> distances = reranked_distances({2, 5}, {size, 5}, Distance::cosine)->to_matrix();
    EXPECT_TRUE(std::isfinite(squared_norm(distances.row(1)))) << size;
  }
}

}  // namespace
}  // namespace gaussid::test
