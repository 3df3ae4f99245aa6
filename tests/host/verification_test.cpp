#include <random>

#include "gaussid/evaluate.h"
#include "host/evaluate/verification.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

class CountedPasses final : public Distances {
 public:
  explicit CountedPasses(ConstFloatRows matrix) : stored_(stored_distances(matrix)) {}

  Index queries() const override { return stored_->queries(); }
  Index gallery() const override { return stored_->gallery(); }
  void for_each_row(const Visitor& visit) const override {
    ++passes;
    stored_->for_each_row(visit);
  }

  mutable int passes = 0;

 private:
  std::unique_ptr<Distances> stored_;
};

/// Scores more pairs than are kept, and compares with the exact result. Returns how often the distances were read.
int passes_for_many_pairs(const std::function<float(float)>& shape) {
  std::mt19937 random(1);
  std::normal_distribution<float> noise;
  const Matrix<float> matrix(300, 7100);
  std::vector<Label> queries, gallery;
  for (int i = 0; i < matrix.rows(); ++i) queries.push_back({i % 100, 0});
  for (int j = 0; j < matrix.cols(); ++j) gallery.push_back({j % 101 - 1, 1});
  std::vector<float> genuine, impostors;
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) {
      const bool same = queries[i].identity == gallery[j].identity;
      matrix(i, j) = shape(noise(random) - (same ? 2.0F : 0.0F));
      if (gallery[j].identity != Label::kJunk) (same ? genuine : impostors).push_back(matrix(i, j));
    }
  }
  const ScoreOptions options{.threshold = matrix(0, 1)};
  PairCounter keeping(0, options);
  keeping.add(genuine, impostors);
  EXPECT_TRUE(keeping.finish());

  const CountedPasses distances(matrix);
  const Verification exact = *keeping.result(), tallied = *evaluate(distances, queries, gallery, options).verification;
  EXPECT_EQ(tallied.genuine, std::ssize(genuine));
  EXPECT_EQ(tallied.impostors, std::ssize(impostors));
  EXPECT_NEAR(tallied.eer, exact.eer, 2e-4);
  EXPECT_EQ(tallied.at_threshold->far, exact.at_threshold->far);
  EXPECT_EQ(tallied.at_threshold->gar, exact.at_threshold->gar);
  for (std::size_t i = 0; i < options.fars.size(); ++i) {
    const OperatingPoint& point = tallied.at_far[i].second;
    EXPECT_NEAR(point.gar, exact.at_far[i].second.gar, 2e-4);
    const auto accepted =
        std::count_if(impostors.begin(), impostors.end(), [&](float d) { return d <= point.threshold; });
    EXPECT_EQ(point.far, static_cast<double>(accepted) / static_cast<double>(impostors.size()));
    EXPECT_LE(point.far, options.fars[i]);
  }
  return distances.passes;
}

TEST(Verification, ManyPairsTakeOnePass) {
  EXPECT_EQ(passes_for_many_pairs([](float x) { return x + 8; }), 1);
  EXPECT_EQ(passes_for_many_pairs([](float x) { return x > 2 ? HUGE_VALF : x; }), 1);
}

TEST(Verification, CrowdedDistancesAreCountedAgain) {
  EXPECT_EQ(passes_for_many_pairs([](float x) { return x + 10000; }), 2);
  EXPECT_EQ(passes_for_many_pairs([](float x) { return std::round(3 * x) / 7; }), 2);
}

TEST(Verification, EqualDistancesAreChance) {
  const auto distances = matrix_of<float>({{3, 3, 3}});
  const std::vector<Label> query{{1, 1}}, gallery{{1, 2}, {2, 2}, {3, 2}};
  const Verification verification = *evaluate(*stored_distances(distances), query, gallery).verification;
  EXPECT_EQ(verification.eer, 0.5);
  EXPECT_EQ(verification.at_far.front().second.gar, 0);
  EXPECT_LT(verification.at_far.front().second.threshold, 3);
}

TEST(Ranking, KeepsTopImagesAndCameraPairsOnRequest) {
  // In order: junk, the same camera, a match in camera 2, a wrong image, a match in camera 3, and one far away.
  const auto distances = matrix_of<float>({{5, 4, 3, 2, 1, HUGE_VALF}});
  const std::vector<Label> query{{1, 1}}, gallery{{1, 3}, {2, 2}, {1, 2}, {1, 1}, {Label::kJunk, 2}, {3, 3}};
  const Scores scores = evaluate(*stored_distances(distances), query, gallery, {.top = 10, .camera_pairs = true});
  using testing::ElementsAre, testing::FieldsAre;
  EXPECT_THAT(scores.rankings.front().top, ElementsAre(FieldsAre(2, 3, true), FieldsAre(1, 4, false),
                                                       FieldsAre(0, 5, true), FieldsAre(5, HUGE_VALF, false)));
  EXPECT_THAT(scores.camera_pairs, ElementsAre(FieldsAre(0, 2, 1, 1, 1), FieldsAre(0, 0, 1, 0, 0.5)));
}

}  // namespace
}  // namespace gaussid::test
