#pragma once

// The network of warm lines in a thermal face, described and matched by its junctions (minutiae).

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gaussid/distances.h"
#include "gaussid/image.h"

namespace gaussid {

/// Lengths are in percent of the face's size, about the square root of its area. Angles are in degrees.
struct VesselOptions {
  int steps = 12;
  double edge = 1;
  double radius = 3;
  double threshold = 0.02;
  int minutiae = 128;
  int neighbors = 8;
  double distance_tolerance = 4;
  double direction_tolerance = 35;
  double bearing_tolerance = 25;
  double turn_tolerance = 180;

  bool operator==(const VesselOptions&) const = default;

  template <class Self, class Visit>
  static void for_each_field(Self& self, Visit visit) {
    visit("steps", self.steps, "Steps of anisotropic diffusion");
    visit("edge", self.edge, "Diffusion stops at edges above this, in standard deviations of the face's levels");
    visit("radius", self.radius, "Radius of the top-hat's disk, in percent of the face's size");
    visit("threshold", self.threshold, "A vessel's least top-hat, as a share of the face's typical one");
    visit("minutiae", self.minutiae, "The most minutiae kept for a face");
    visit("neighbors", self.neighbors, "Nearest minutiae in a local structure");
    visit("distance_tolerance", self.distance_tolerance, "How far distances may differ, in percent of the face's size");
    visit("direction_tolerance", self.direction_tolerance, "How far relative directions may differ, in degrees");
    visit("bearing_tolerance", self.bearing_tolerance, "How far a neighbor's bearing may differ, in degrees");
    visit("turn_tolerance", self.turn_tolerance, "How far directions may differ before alignment, in degrees");
  }
};

/// Throws OptionError, naming the field.
void validate(const VesselOptions& options);

/// A row holds the count of minutiae, the face's center x and y and its size, then x, y and direction (radians) of
/// each minutia, then zeros. Positions are in the image's pixels.
Index vessel_row_length(const VesselOptions& options);

/// `levels` is a gray image (gray.h) of any size and range. Safe to call from several threads.
void describe_vessels(ConstFloatRows levels, const VesselOptions& options, std::span<float> row);

/// Each stage of describe_vessels by name, in order.
std::vector<std::pair<std::string, Image>> vessel_pictures(ConstFloatRows levels, const VesselOptions& options);

/// 1 - matched minutiae / the larger of the two counts. Throws Error for a row that describe_vessels cannot have made.
std::unique_ptr<Distances> minutiae_distances(Matrix<float> queries, Matrix<float> gallery,
                                              const VesselOptions& options);

}  // namespace gaussid
