#include "host/face/minutiae_match.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "host/core/parallel.h"

namespace gaussid::vessels {
namespace {

/// How many of the most alike local structures are tried as alignments.
constexpr int kSeeds = 4;
/// The first, rough alignment pairs minutiae this many tolerances apart.
constexpr float kRoughReach = 1.5F;
/// The center moves with hair and neck, so it only rules out pairs that see it very differently.
constexpr double kCenterDistance = 12, kCenterBearing = 35;

constexpr int kGridSide = 64;
constexpr float kCellSize = 4;

// std::complex's own product and norm guard against infinities, at several times the cost.
Point times(Point a, Point b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
float squared(Point a) { return a.real() * a.real() + a.imag() * a.imag(); }

std::uint8_t angle_byte(float radians) {
  return static_cast<std::uint8_t>(std::lrint(radians * (128 / std::numbers::pi_v<float>)));
}
std::uint8_t distance_byte(Point offset) {
  return static_cast<std::uint8_t>(std::min(2 * std::sqrt(squared(offset)) + 0.5F, 200.0F));
}

int cell_of(float coordinate) {
  return static_cast<int>(std::clamp<float>(coordinate / kCellSize + kGridSide / 2.0F, 0, kGridSide - 1));
}

/// Tests whether bytes differ by no more than a limit, modulo 256.
struct Tolerance {
  std::uint8_t limit, width;

  explicit Tolerance(double steps)
      : limit(static_cast<std::uint8_t>(std::lrint(steps))), width(std::min(2 * limit, 255)) {}
  static Tolerance of_degrees(double degrees) { return Tolerance(degrees * 256 / 360); }
  static Tolerance of_percent(double percent) { return Tolerance(2 * percent); }

  bool holds(std::uint8_t a, std::uint8_t b) const { return static_cast<std::uint8_t>(a - b + limit) <= width; }
  Lanes holds(Lanes a, std::uint8_t b) const { return a + static_cast<std::uint8_t>(limit - b) <= width; }
};

/// Bit i is set if lane i of a comparison is true.
unsigned bits_of(Lanes truths) {
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(truths);
  const auto gather = [](std::uint64_t half) { return (half & 0x8040201008040201U) * 0x0101010101010101U >> 56U; };
  return gather(halves[0]) | gather(halves[1]) << 8U;
}

/// The lanes that are true, below `count`.
unsigned bits_of(Lanes truths, Index count) {
  return bits_of(truths) & ((1U << std::min<Index>(count, kMostNeighbors)) - 1);
}

struct Tolerances {
  Tolerance distance, bearing, direction;

  /// Which of `all` agree with lane `k` of `one`.
  Lanes agree(const Sightings& all, const Sightings& one, Index k) const {
    return distance.holds(all.distance, one.distance[k]) & bearing.holds(all.bearing, one.bearing[k]) &
           direction.holds(all.direction, one.direction[k]);
  }
};

/// Takes a point p of the other face to factor p + shift in the query.
struct Alignment {
  Point factor, shift;
};

/// The least-squares alignment of pairs of points. Few or close pairs leave the scale near 1.
class Fit {
 public:
  void add(Point from, Point to) {
    ++count_, from_ += from, to_ += to;
    products_ += times(std::conj(from), to);
    squares_ += squared(from);
  }

  int count() const { return count_; }

  Alignment solve() const {
    constexpr float kStiffness = 2000;
    const float share = 1 / static_cast<float>(std::max(count_, 1));
    const Point product = products_ - times(std::conj(from_), to_) * share;
    const float length = std::sqrt(squared(product)), spread = std::max(squares_ - squared(from_) * share, 0.0F);
    const Point factor = length > 0 ? product * ((length + kStiffness) / (spread + kStiffness) / length) : 1;
    return {factor, (to_ - times(factor, from_)) * share};
  }

 private:
  Point from_, to_, products_;
  int count_ = 0;
  float squares_ = 0;
};

/// A minutia of each face, and how alike their local structures are.
struct Seed {
  float likeness = -1;
  Index own = 0, other = 0;
};

class Matcher {
 public:
  Matcher(const Constellation& query, const VesselOptions& options)
      : query_(query),
        reach_(static_cast<float>(options.distance_tolerance)),
        local_{Tolerance::of_percent(options.distance_tolerance), Tolerance::of_degrees(options.bearing_tolerance),
               Tolerance::of_degrees(options.direction_tolerance)},
        central_{Tolerance::of_percent(kCenterDistance), Tolerance::of_degrees(kCenterBearing),
                 Tolerance::of_degrees(options.turn_tolerance)},
        nearby_(Index{kGridSide} * kGridSide) {
    const float reach = kRoughReach * reach_;
    for (Index i = 0; i < query.size(); ++i) {
      const Point point = query.points[i];
      for (int y = cell_of(point.imag() - reach); y <= cell_of(point.imag() + reach); ++y) {
        for (int x = cell_of(point.real() - reach); x <= cell_of(point.real() + reach); ++x) {
          nearby_[y * kGridSide + x].push_back(i);
        }
      }
    }
  }

  int matched(const Constellation& other) {
    int most = 0;
    for (const Seed& seed : best_seeds(other)) {
      if (seed.likeness < 0) break;
      const Fit rough = pair_up(other, fit_of(other, seed).solve(), kRoughReach * reach_);
      most = std::max(most, pair_up(other, rough.solve(), reach_).count());
    }
    return most;
  }

 private:
  std::array<Seed, kSeeds> best_seeds(const Constellation& other) const {
    std::array<Seed, kSeeds> best;
    for (Index j = 0; j < other.size(); ++j) {
      for (Index first = 0; first < query_.size(); first += kMostNeighbors) {
        const Lanes possible = central_.agree(query_.centers[first / kMostNeighbors], other.centers[j / kMostNeighbors],
                                              j % kMostNeighbors);
        for (unsigned bits = bits_of(possible, query_.size() - first); bits != 0; bits &= bits - 1) {
          const Index i = first + std::countr_zero(bits);
          Lanes seen{};
          for (Index k = 0; k < other.neighbors; ++k)
            seen |= local_.agree(query_.structures[i], other.structures[j], k);
          // Among equals, the pair that needs the least movement wins.
          const float stillness = 1 / (1 + squared(query_.points[i] - other.points[j]));
          Seed seed{static_cast<float>(std::popcount(bits_of(seen, query_.neighbors))) + stillness, i, j};
          if (seed.likeness <= best.back().likeness) continue;
          for (Seed& kept : best) {
            if (seed.likeness > kept.likeness) std::swap(seed, kept);
          }
        }
      }
    }
    return best;
  }

  /// The seed, its neighbors that agree, and the faces' centers.
  Fit fit_of(const Constellation& other, const Seed& seed) const {
    Fit fit;
    fit.add(0, 0);
    fit.add(other.points[seed.other], query_.points[seed.own]);
    unsigned used = 0;
    for (Index k = 0; k < other.neighbors; ++k) {
      const Lanes agreeing = local_.agree(query_.structures[seed.own], other.structures[seed.other], k);
      const unsigned free = bits_of(agreeing, query_.neighbors) & ~used;
      if (free == 0) continue;
      const int own = std::countr_zero(free);
      used |= 1U << own;
      fit.add(other.points[other.neighbor_index[seed.other * other.neighbors + k]],
              query_.points[query_.neighbor_index[seed.own * query_.neighbors + own]]);
    }
    return fit;
  }

  /// Gives each minutia of the other face the query's nearest free one that is within reach and of its direction.
  Fit pair_up(const Constellation& other, const Alignment& alignment, float reach) {
    const std::uint8_t turn = angle_byte(std::arg(alignment.factor));
    taken_.assign(query_.size(), 0);
    Fit fit;
    for (Index j = 0; j < other.size(); ++j) {
      const Point point = times(alignment.factor, other.points[j]) + alignment.shift;
      const auto direction = static_cast<std::uint8_t>(other.directions[j] + turn);
      float least = reach * reach;
      Index nearest = -1;
      for (const Index i : nearby_[cell_of(point.imag()) * kGridSide + cell_of(point.real())]) {
        const bool free = taken_[i] == 0, parallel = local_.direction.holds(query_.directions[i], direction);
        const float gap = squared(query_.points[i] - point) + ((free & parallel) ? 0 : INFINITY);
        nearest = gap < least ? i : nearest;
        least = std::min(least, gap);
      }
      if (nearest < 0) continue;
      taken_[nearest] = 1;
      fit.add(other.points[j], query_.points[nearest]);
    }
    return fit;
  }

  const Constellation& query_;
  float reach_;
  Tolerances local_, central_;
  std::vector<std::vector<std::uint16_t>> nearby_;  ///< The query's minutiae within reach of each cell of a grid.
  std::vector<std::uint8_t> taken_;
};

}  // namespace

Constellation::Constellation(const FaceMinutiae& face, int most_neighbors)
    : neighbors(std::clamp<Index>(std::ssize(face.minutiae) - 1, 0, most_neighbors)),
      structures(face.minutiae.size()),
      centers(pieces(std::ssize(face.minutiae), kMostNeighbors)) {
  // Bounded, so that no row can make an alignment overflow.
  const auto in_percent = [&](float pixels) { return std::clamp(100 * pixels / face.size, -1e4F, 1e4F); };
  for (const Minutia& minutia : face.minutiae) {
    points.emplace_back(in_percent(minutia.x - face.center_x), in_percent(minutia.y - face.center_y));
    directions.push_back(angle_byte(minutia.direction));
  }
  std::vector<std::pair<float, Index>> others;
  for (Index i = 0; i < size(); ++i) {
    const auto sight = [&](Sightings& sightings, Index lane, Point point, int direction) {
      sightings.distance[lane] = distance_byte(point - points[i]);
      sightings.bearing[lane] = angle_byte(std::arg(point - points[i])) - directions[i];
      sightings.direction[lane] = direction;
    };
    sight(centers[i / kMostNeighbors], i % kMostNeighbors, 0, directions[i]);
    others.clear();
    for (Index j = 0; j < size(); ++j) {
      if (j != i) others.emplace_back(squared(points[j] - points[i]), j);
    }
    std::partial_sort(others.begin(), others.begin() + neighbors, others.end());
    for (Index k = 0; k < neighbors; ++k) {
      const Index j = others[k].second;
      neighbor_index.push_back(j);
      sight(structures[i], k, points[j], directions[j] - directions[i]);
    }
  }
}

void match_faces(const Constellation& query, std::span<const Constellation> gallery, const VesselOptions& options,
                 std::span<float> distances) {
  Matcher matcher(query, options);
  for (std::size_t j = 0; j < gallery.size(); ++j) {
    const Index larger = std::max({query.size(), gallery[j].size(), Index{1}});
    distances[j] = 1 - static_cast<float>(matcher.matched(gallery[j])) / static_cast<float>(larger);
  }
}

}  // namespace gaussid::vessels
