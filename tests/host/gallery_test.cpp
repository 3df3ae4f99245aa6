#include "gaussid/gallery.h"

#include <atomic>
#include <random>
#include <set>

#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/io/frames.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

Model identity_model(Index length, Distance distance) {
  Model model;
  model.input.blocks = model.normalizer.blocks = {{0, length}};
  model.distance = distance;
  return model;
}

/// Three clusters, each `spread` wide, of vectors around `size`.
Matrix<float> clustered(Index rows, Index cols, float size, float spread, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  Matrix<float> vectors(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) vectors(i, j) = size * (static_cast<float>((i + j) % 3) + spread * normal(random));
  }
  return vectors;
}

std::vector<Index> plainly_nearest(ConstFloatRows rows, std::span<const float> query, Index count, Index groups) {
  std::vector<std::pair<double, Index>> all;
  for (Index i = 0; i < rows.rows(); ++i) {
    all.emplace_back(
        sum_of(rows.cols(), [&](Index j) { return std::pow(static_cast<double>(query[j]) - rows(i, j), 2); }), i);
  }
  std::sort(all.begin(), all.end());
  std::set<Index> seen;
  std::vector<Index> nearest;
  for (const auto& [distance, row] : all) {
    if (seen.insert(row % groups).second && std::ssize(nearest) < count) nearest.push_back(row);
  }
  return nearest;
}

TEST(Gallery, FindsExactlyTheNearestAtAnyScaleAndWithTies) {
  constexpr Index kRows = 2501, kIdentities = 40;
  std::vector<Sample> samples(kRows);
  for (Index i = 0; i < kRows; ++i) samples[i].identity = std::to_string(i % kIdentities);
  for (const auto& [cols, size, spread] : {std::tuple(1, 1.F, 1.F),
                                           {2, 1.F, 0.01F},
                                           {33, 1e-22F, 1.F},
                                           {7, 1e16F, 1.F},
                                           {64, 1.F, 1e-4F},
                                           {5, 1.F, 0.F},
                                           {301, 1.F, 0.3F}}) {
    const Matrix<float> queries = clustered(17, cols, size, spread, 2);
    for (const Index expected_queries : {Index{1}, Gallery::kManyQueries}) {
      const Gallery gallery(identity_model(cols, Distance::squared), clustered(kRows, cols, size, spread, 1), samples,
                            expected_queries);
      for (const bool by_identity : {false, true}) {
        std::vector<std::vector<Index>> expected(queries.rows());
        for (Index q = 0; q < queries.rows(); ++q) {
          expected[q] = plainly_nearest(gallery.vectors(), queries.row(q), 9, by_identity ? kIdentities : kRows);
        }
        for (const InstructionSet set : instruction_sets()) {
          std::vector<std::vector<Index>> found;
          for (const auto& neighbors : gallery.nearest(queries, {9, by_identity}, {.instruction_set = set})) {
            found.emplace_back();
            for (const Neighbor& neighbor : neighbors) found.back().push_back(neighbor.entry);
          }
          EXPECT_EQ(found, expected) << cols << " columns, " << name_of(set);
        }
      }
    }
  }
}

TEST(Gallery, GivesTheDistancesThatEvaluationUses) {
  for (const Distance distance : {Distance::euclidean, Distance::squared, Distance::cosine}) {
    for (const bool zero_vector : {false, true}) {
      Matrix<float> rows = clustered(30, 6, 2, 1, 1);
      if (zero_vector) scale(rows.row(4), 0);
      const Matrix<float> queries = clustered(3, 6, 2, 1, 2);
      const Matrix<float> expected =
          vector_distances(Matrix<float>::copy_of(queries), Matrix<float>::copy_of(rows), distance)->to_matrix();
      const auto found = Gallery(identity_model(6, distance), std::move(rows)).nearest(queries, {.top = 99});
      for (Index q = 0; q < queries.rows(); ++q) {
        ASSERT_EQ(found[q].size(), 30U);
        for (const auto& [entry, value] : found[q]) EXPECT_NEAR(value, expected(q, entry), 1e-5 * (1 + value));
      }
    }
  }
}

TEST(Gallery, RefusesVectorsThatCannotBeSearched) {
  const Gallery gallery(identity_model(2, Distance::squared), matrix_of<float>({{1, 2}}));
  EXPECT_THAT([&] { gallery.nearest(matrix_of<float>({{1, 2, 3}})); }, FailsWith("have 3 values"));
  EXPECT_THAT([&] { gallery.nearest(matrix_of<float>({{1, NAN}})); }, FailsWith("not finite"));
}

class CountedFrames final : public ImageSource {
 public:
  Image read(const std::string& path) const override {
    ++reads;
    if (path == "0") throw ImageError("0: broken");
    Image frame{40, 40, std::vector<std::uint8_t>(4800), std::vector<float>(1600)};
    std::minstd_rand random(std::stoi(path));
    for (std::uint8_t& level : frame.rgb) level = random() % 256;
    for (float& level : frame.fine_gray) level = static_cast<float>(random() % 256);
    return frame;
  }
  std::uint64_t stamp(const std::string&) const override { return 1; }

  mutable std::atomic<int> reads = 0;
};

TEST(Frames, AreDecodedOnceInAnyOrderWithOrWithoutRoom) {
  constexpr int kFrames = 9;
  for (const Index room : {Index{0}, Index{9000}, kMostHeldPixelBytes}) {
    for (const int side : {5, 30}) {
      Dataset dataset;
      for (int i = 0; i < 20 * kFrames; ++i) {
        dataset.samples.push_back({.path = std::to_string(i % kFrames), .box = Box{i % 16, i % 2, side, side}});
      }
      const auto frames = std::make_shared<CountedFrames>();
      dataset.images = decoding_once(frames, dataset.samples, room);
      for (const int pass : {1, 2}) {
        parallel_for(dataset.size(), [&](Index i) {
          const Sample& sample = dataset.samples[i];
          if (sample.path == "0") {
            EXPECT_THAT([&] { dataset.image(i); }, FailsWith("]: broken"));
            return;
          }
          const Image image = dataset.image(i), expected = CountedFrames().read_box(sample.path, *sample.box);
          EXPECT_TRUE(image.width == expected.width && image.rgb == expected.rgb &&
                      image.fine_gray == expected.fine_gray);
        });
        EXPECT_EQ(frames->reads, pass * kFrames);
      }
    }
  }
}

}  // namespace
}  // namespace gaussid::test
