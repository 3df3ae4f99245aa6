#pragma once

#include <complex>
#include <cstdint>

#include "gaussid/vessels.h"
#include "host/face/minutiae.h"

namespace gaussid::vessels {

inline constexpr int kMostNeighbors = 16;

/// From the face's center, in percent of its size.
using Point = std::complex<float>;

/// Angles are 256ths of a turn and distances half percents, so that 16 are compared at a time and angles wrap.
using Lanes = std::uint8_t __attribute__((vector_size(kMostNeighbors)));

/// Points as a minutia sees them: the distance d, the bearing theta and the difference of directions phi.
struct Sightings {
  Lanes distance{}, bearing{}, direction{};
};

/// A face's minutiae, prepared for matching.
struct Constellation {
  Constellation() = default;
  Constellation(const FaceMinutiae& face, int most_neighbors);

  Index size() const { return std::ssize(points); }

  std::vector<Point> points;
  std::vector<std::uint8_t> directions;
  Index neighbors = 0;
  std::vector<Sightings> structures;          ///< Of each minutia: its neighbors, the nearest first.
  std::vector<std::uint16_t> neighbor_index;  ///< `neighbors` for each minutia.
  std::vector<Sightings> centers;             ///< Of 16 minutiae each: the face's center, and their own directions.
};

/// For each face of the gallery, 1 - matched minutiae / the larger of the two counts.
void match_faces(const Constellation& query, std::span<const Constellation> gallery, const VesselOptions& options,
                 std::span<float> distances);

}  // namespace gaussid::vessels
