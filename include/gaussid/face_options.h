#pragma once

// The options of the face descriptors. Each struct lists its fields once, for settings and the command line.

#include "gaussid/vessels.h"

namespace gaussid {

struct DctOptions {
  int coefficients = 256;

  template <class Self, class Visit>
  static void for_each_field(Self& self, Visit visit) {
    visit("coefficients", self.coefficients, "The lowest ones, in zigzag order");
  }
};

struct LbpOptions {
  int points = 8;
  double radius = 1;
  int cells = 6;
  bool uniform = false;

  template <class Self, class Visit>
  static void for_each_field(Self& self, Visit visit) {
    visit("points", self.points, "Neighbors on the circle, P");
    visit("radius", self.radius, "Of the circle in pixels, R");
    visit("cells", self.cells, "Histograms along each side");
    visit("uniform", self.uniform, "One bin for all patterns with several runs of ones, as always above 10 points");
  }
};

struct GaborOptions {
  static constexpr int kJetLength = 40;

  int step = 8;
  int radius = 8;
  bool roots = false;

  /// The first node is half a step from the edge.
  Index nodes_along(Index pixels) const { return std::max<Index>((pixels - step / 2 + step - 1) / step, 1); }

  template <class Self, class Visit>
  static void for_each_field(Self& self, Visit visit) {
    visit("step", self.step, "Pixels between the nodes of the grid");
    visit("radius", self.radius, "Graph matching lets a node move to another this many pixels away");
    visit("roots", self.roots, "Take the square roots of the magnitudes");
  }
};

}  // namespace gaussid
