#include <fmt/core.h>

#include <cmath>
#include <complex>
#include <numbers>

#include "gaussid/error.h"
#include "gaussid/vessels.h"
#include "host/core/parallel.h"
#include "host/face/minutiae.h"

namespace gaussid {
namespace {

using Point = std::complex<float>;

inline Point times(Point a, Point b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
inline float dot(Point a, Point b) { return a.real() * b.real() + a.imag() * b.imag(); }

/// A position from the face's center in percent of its size, and a direction of length 1.
struct Pose {
  Point at, toward;
};

struct Template {
  std::vector<Pose> minutiae;
  Index neighbors = 0;
  std::vector<Pose> structures;  ///< For each minutia, its neighbors as seen from it: d exp(i theta) and exp(i phi).
};

Template template_of(const vessels::FaceMinutiae& face, int neighbors) {
  Template result;
  for (const vessels::Minutia& minutia : face.minutiae) {
    result.minutiae.push_back({Point(minutia.x - face.center_x, minutia.y - face.center_y) * (100 / face.size),
                               std::polar(1.0F, minutia.direction)});
  }
  result.neighbors = std::clamp<Index>(std::ssize(face.minutiae) - 1, 0, neighbors);
  std::vector<Pose> others = result.minutiae;
  for (const Pose& own : result.minutiae) {
    std::partial_sort(others.begin(), others.begin() + result.neighbors + 1, others.end(), [&](Pose a, Pose b) {
      return dot(a.at - own.at, a.at - own.at) < dot(b.at - own.at, b.at - own.at);
    });
    const Point back = std::conj(own.toward);
    for (Index k = 1; k <= result.neighbors; ++k) {
      result.structures.push_back({times(others[k].at - own.at, back), times(others[k].toward, back)});
    }
  }
  return result;
}

float cosine_of(double degrees) { return static_cast<float>(std::cos(degrees * std::numbers::pi / 180)); }

float score(const Template& a, const Template& b, const VesselOptions& options) {
  const auto reach = static_cast<float>(options.distance_tolerance * options.distance_tolerance);
  const float angle = cosine_of(options.angle_tolerance), turn = cosine_of(options.turn_tolerance);
  const auto agree = [&](Pose p, Pose q) {
    return dot(p.at - q.at, p.at - q.at) <= reach && dot(p.toward, q.toward) >= angle;
  };
  struct Seed {
    int votes;
    Index i, j;
  };
  std::vector<Seed> seeds;
  for (Index i = 0; i < std::ssize(a.minutiae); ++i) {
    for (Index j = 0; j < std::ssize(b.minutiae); ++j) {
      if (dot(a.minutiae[i].toward, b.minutiae[j].toward) < turn) continue;
      int votes = 0;
      for (Index k = 0; k < a.neighbors; ++k) {
        const auto first = b.structures.begin() + j * b.neighbors;
        votes += static_cast<int>(std::any_of(first, first + b.neighbors,
                                              [&](Pose q) { return agree(a.structures[i * a.neighbors + k], q); }));
      }
      seeds.push_back({votes, i, j});
    }
  }
  std::stable_sort(seeds.begin(), seeds.end(), [](const Seed& p, const Seed& q) { return p.votes > q.votes; });
  seeds.resize(std::min<std::size_t>(seeds.size(), 8));
  int best = 0;
  for (const Seed& seed : seeds) {
    const Pose from = a.minutiae[seed.i], to = b.minutiae[seed.j];
    const Point rotation = times(to.toward, std::conj(from.toward));
    std::vector<Pose> free = b.minutiae;
    for (const Pose& own : a.minutiae) {
      const Pose moved{to.at + times(own.at - from.at, rotation), times(own.toward, rotation)};
      const auto match = std::find_if(free.begin(), free.end(), [&](Pose q) { return agree(moved, q); });
      if (match != free.end()) free.erase(match);
    }
    best = std::max(best, static_cast<int>(b.minutiae.size() - free.size()));
  }
  return best == 0 ? 0 : static_cast<float>(best) / static_cast<float>(std::max(a.minutiae.size(), b.minutiae.size()));
}

std::vector<Template> templates_of(ConstFloatRows rows, const char* side, const VesselOptions& options) {
  if (rows.rows() > 0 && rows.cols() != vessel_row_length(options)) {
    throw Error(
        fmt::format("the {} rows have {} values, but {} minutiae take {}; extract them again with these settings", side,
                    rows.cols(), options.minutiae, vessel_row_length(options)));
  }
  std::vector<Template> templates(rows.rows());
  parallel_for(rows.rows(), [&](Index i) {
    const auto face = vessels::read_row(rows.row(i));
    if (!face)
      throw Error(
          fmt::format("{} row {} does not hold minutiae; extract it again with the vessels descriptor", side, i));
    templates[i] = template_of(*face, options.neighbors);
  });
  return templates;
}

class MinutiaeDistances final : public Distances {
 public:
  MinutiaeDistances(ConstFloatRows queries, ConstFloatRows gallery, const VesselOptions& options)
      : options_(options),
        queries_(templates_of(queries, "query", options)),
        gallery_(templates_of(gallery, "gallery", options)) {}

  Index queries() const override { return std::ssize(queries_); }
  Index gallery() const override { return std::ssize(gallery_); }

  void for_each_row(const Visitor& visit) const override {
    parallel_for(queries(), [&](Index query) {
      std::vector<float> row(gallery());
      for (Index j = 0; j < gallery(); ++j) row[j] = 1 - score(queries_[query], gallery_[j], options_);
      visit(query, row);
    });
  }

 private:
  VesselOptions options_;
  std::vector<Template> queries_, gallery_;
};

}  // namespace

std::unique_ptr<Distances> minutiae_distances(Matrix<float> queries, Matrix<float> gallery,
                                              const VesselOptions& options) {
  validate(options);
  return std::make_unique<MinutiaeDistances>(queries, gallery, options);
}

}  // namespace gaussid
