#include "gaussid/vessels.h"

#include <gmock/gmock.h>

#include <cmath>
#include <complex>

#include "gaussid/error.h"
#include "host/core/random.h"
#include "host/face/vessel_stages.h"

namespace gaussid {
namespace {

using namespace vessels;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Point = std::complex<double>;

/// A tree of lines within 100 of the origin, which forks at each junction.
struct Network {
  std::vector<Point> junctions;
  std::vector<std::pair<Point, Point>> lines;

  explicit Network(int seed) {
    Random random(seed);
    const auto branch = [&](Point from, double angle, double length) {
      const Point to = from + std::polar(length * random.uniform(0.8, 1.1), angle + random.uniform(-0.2, 0.2));
      lines.emplace_back(from, to);
      return to;
    };
    junctions.emplace_back(0);
    // Unequal trunks, so that no network is like another, or like itself turned by a third.
    for (const auto& [angle, length] : {std::pair{0.0, 10.0 + 10 * seed}, {2.1, 42.0}, {4.2, 41.0 - 7 * seed}}) {
      const Point fork = branch(0, angle, length);
      junctions.push_back(fork);
      for (const double side : {-0.75, 0.75}) {
        const Point twig = branch(fork, angle + side, 30);
        junctions.push_back(twig);
        for (const double tip : {-0.8, 0.8}) branch(twig, angle + side + tip, 17);
      }
    }
  }
};

constexpr double kLineWidth = 5;  ///< Of a drawn line, at 30% of its height.

struct View {
  double turn = 0, scale = 1;
  Point center{128, 128};
  double background = 0, skin = 150, vessel = 200, noise = 0;

  Point to_image(Point point) const { return center + point * std::polar(scale, turn); }
};

Matrix<float> draw(const Network& network, const View& view) {
  const Index side = std::lround(256 * view.scale);
  Matrix<float> levels(side, side + 10);
  Random random(1);
  for (Index y = 0; y < levels.rows(); ++y) {
    for (Index x = 0; x < levels.cols(); ++x) {
      const Point at =
          (Point(static_cast<double>(x), static_cast<double>(y)) - view.center) / std::polar(view.scale, view.turn);
      double gap = 1e9;
      for (const auto& [from, to] : network.lines) {
        const double along = std::clamp(((at - from) * std::conj(to - from)).real() / std::norm(to - from), 0.0, 1.0);
        gap = std::min(gap, std::norm(at - from - along * (to - from)));
      }
      const double ground = std::abs(at) < 105 ? view.skin : view.background;
      levels(y, x) = static_cast<float>(ground + (view.vessel - view.skin) * std::exp(-gap / 5) +
                                        random.uniform(-view.noise, view.noise));
    }
  }
  return levels;
}

Matrix<float> rows_of(const std::vector<std::pair<int, View>>& drawings) {
  Matrix<float> rows(std::ssize(drawings), vessel_row_length({}));
  for (Index i = 0; i < rows.rows(); ++i)
    describe_vessels(draw(Network(drawings[i].first), drawings[i].second), {}, rows.row(i));
  return rows;
}

Matrix<float> distances(ConstFloatRows queries, ConstFloatRows gallery, const VesselOptions& options = {}) {
  return minutiae_distances(Matrix<float>::copy_of(queries), Matrix<float>::copy_of(gallery), options)->to_matrix();
}

Matrix<float> noise(Index rows, Index cols) {
  Matrix<float> levels(rows, cols);
  Random random(rows);
  for (float& level : std::span(levels.data(), rows * cols)) level = static_cast<float>(random.uniform(0, 4));
  return levels;
}

TEST(Vessels, FindsExactlyTheJunctionsOfADrawnNetwork) {
  const Network network(1);
  for (const View& view :
       {View{}, View{.turn = 0.4, .center = {140, 115}}, View{.turn = 2.5, .center = {117.5, 139.3}},
        View{.turn = -1, .scale = 0.5, .center = {60, 70}}, View{.turn = 1, .scale = 2, .center = {250, 270}},
        View{.turn = 0.2, .background = 27, .skin = 29, .vessel = 29.2, .noise = 0.005},
        View{.turn = 0.7, .background = 0, .skin = 29, .vessel = 29.2}, View{.turn = 0.9, .skin = 0}}) {
    SCOPED_TRACE(view.turn);
    const std::vector<Minutia> found = read_row(rows_of({{1, view}}).row(0)).value().minutiae;
    EXPECT_EQ(found.size(), network.junctions.size());
    double total_gap = 0;
    for (const Point junction : network.junctions) {
      double gap = 1e9;
      for (const Minutia& minutia : found)
        gap = std::min(gap, std::abs(Point(minutia.x, minutia.y) - view.to_image(junction)));
      EXPECT_LT(gap, kLineWidth * view.scale);
      total_gap += gap;
    }
    EXPECT_LT(total_gap / static_cast<double>(found.size()), kLineWidth / 2 * view.scale);
  }
}

TEST(Vessels, TheOutlineOfAFaceIsNoVessel) {
  Matrix<float> levels(200, 160);
  for (Index y = 0; y < levels.rows(); ++y) {
    for (Index x = 0; x < levels.cols(); ++x) {
      const double radius = std::hypot(static_cast<double>(x - 80) / 60, static_cast<double>(y - 100) / 85);
      levels(y, x) = radius < 1 ? 200 : 0;
    }
  }
  const auto pictures = vessel_pictures(levels, {});
  ASSERT_EQ(pictures.at(3).first, "vessels");
  EXPECT_THAT(pictures[3].second.rgb, testing::Each(0));
}

TEST(Vessels, MatchesANetworkWithItsTurnedSelfOnly) {
  const View moved{.turn = 2, .scale = 0.8, .center = {95, 110}};
  const Matrix<float> gallery = rows_of({{1, {}}, {2, {}}, {3, {}}}),
                      queries = rows_of({{1, moved}, {2, moved}, {3, moved}});
  const Matrix<float> turned = distances(queries, gallery), same = distances(gallery, gallery);
  const Matrix<float> upright_only = distances(queries, gallery, {.turn_tolerance = 20});
  for (Index i = 0; i < 3; ++i) {
    EXPECT_EQ(same(i, i), 0);
    EXPECT_LT(turned(i, i), 0.25);
    EXPECT_GT(upright_only(i, i), turned(i, i));
    for (const Index step : {1, 2}) EXPECT_GT(turned(i, (i + step) % 3), turned(i, i));
  }
}

TEST(Vessels, TheScoreIsTheMatchedShareOfTheLargerCount) {
  Random random(1);
  FaceMinutiae face{.size = 100};
  for (int i = 0; i < 40; ++i) {
    face.minutiae.push_back({static_cast<float>(random.uniform(-50, 50)), static_cast<float>(random.uniform(-50, 50)),
                             static_cast<float>(random.uniform(-3, 3))});
  }
  const Matrix<float> rows(3, vessel_row_length({}));
  write_row(face, rows.row(0));
  face.minutiae.resize(30);
  write_row(face, rows.row(1));
  const Matrix<float> result = distances(rows, rows);
  EXPECT_THAT(std::vector(result.data(), result.data() + 9), testing::ElementsAre(0, 0.25, 1, 0.25, 0, 1, 1, 1, 1));
}

TEST(Vessels, DiffusionFollowsItsDefinition) {
  const Matrix<float> levels = noise(7, 9), result = diffused(levels, 1, 1.5F);
  for (Index y = 0; y < 7; ++y) {
    for (Index x = 0; x < 9; ++x) {
      double expected = levels(y, x);
      for (const auto& [dy, dx] : {std::pair{0, 1}, {0, -1}, {1, 0}, {-1, 0}}) {
        const double gradient = levels(std::clamp<Index>(y + dy, 0, 6), std::clamp<Index>(x + dx, 0, 8)) - levels(y, x);
        expected += std::exp(-gradient * gradient / 2.25) * gradient / 4;
      }
      EXPECT_NEAR(result(y, x), expected, 2e-5);
    }
  }
}

TEST(Vessels, TheTopHatFollowsItsDefinition) {
  constexpr Index kRows = 13, kCols = 11;
  const Matrix<float> levels = noise(kRows, kCols);
  for (const float radius : {1.0F, 3.84F, 20.0F}) {
    const auto under_disk = [&](Index center, const auto& value) {
      std::vector<float> values;
      for (Index i = 0; i < kRows * kCols; ++i) {
        if (std::hypot(i / kCols - center / kCols, i % kCols - center % kCols) <= radius) values.push_back(value(i));
      }
      std::sort(values.begin(), values.end());
      return values;
    };
    const auto lowest = [&](Index center) {
      return under_disk(center, [&](Index i) { return levels.data()[i]; }).front();
    };
    const Matrix<float> result = white_top_hat(levels, radius);
    for (Index i = 0; i < kRows * kCols; i += 3)
      EXPECT_EQ(result.data()[i], levels.data()[i] - under_disk(i, lowest).back());
  }
}

TEST(Vessels, DescribesImagesOfAnyShapeWithinTheRow) {
  const VesselOptions options{.minutiae = 5};
  std::vector<float> row(vessel_row_length(options));
  for (const auto& [rows, cols] : {std::pair{1, 1}, {1, 3000}, {3000, 2}, {3, 3}, {90, 70}}) {
    describe_vessels(Matrix<float>(rows, cols), options, row);
    EXPECT_EQ(row[0], 0);
    describe_vessels(noise(rows, cols), options, row);
    EXPECT_TRUE(read_row(row));
    EXPECT_EQ(vessel_pictures(noise(rows, cols), options).size(), 6);
  }
  EXPECT_EQ(row[0], 5);
  const Matrix<float> damaged = noise(9, 9);
  damaged(4, 4) = NAN;
  EXPECT_THROW(describe_vessels(damaged, options, row), ImageError);
}

TEST(Vessels, RefusesRowsThatAreNotMinutiae) {
  const Matrix<float> good = rows_of({{1, {}}});
  for (const auto& [column, value] :
       {std::pair{0, -1.0F}, {0, 2.5F}, {0, 129.0F}, {3, 0.0F}, {5, NAN}, {6, INFINITY}}) {
    const auto bad = Matrix<float>::copy_of(good);
    bad(0, column) = value;
    EXPECT_THAT([&] { distances(good, bad); }, ThrowsMessage<Error>(HasSubstr("gallery row 0")));
  }
  EXPECT_THAT([&] { distances(good.col_range(0, 7), good); }, ThrowsMessage<Error>(HasSubstr("7 values")));
}

TEST(Vessels, ScoresWildRowsBetweenZeroAndOne) {
  Random random(1);
  const Matrix<float> rows(30, vessel_row_length({}));
  for (Index i = 0; i < rows.rows(); ++i) {
    const double spread = i % 10 == 0 ? 0 : std::pow(10, i % 10 - 1);
    for (float& value : rows.row(i)) value = static_cast<float>(random.uniform(-spread, spread));
    rows(i, 0) = static_cast<float>(i < 3 ? i : random.next() % 129);
    rows(i, 3) = 1;
  }
  const Matrix<float> result =
      distances(rows, rows, {.neighbors = 16, .distance_tolerance = 25, .bearing_tolerance = 180});
  EXPECT_THAT(std::vector(result.data(), result.data() + 900),
              testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
}

TEST(Vessels, NamesEachInvalidOption) {
  VesselOptions options;
  VesselOptions::for_each_field(options, [&](const char* name, auto& field, const char* /*help*/) {
    const auto valid = std::exchange(field, -1);
    EXPECT_THAT([&] { validate(options); }, ThrowsMessage<OptionError>(HasSubstr(name)));
    field = valid;
  });
}

}  // namespace
}  // namespace gaussid
