#pragma once

// Line figures as SVG.

#include <string>
#include <vector>

namespace gaussid {

/// Near the start of every figure.
inline constexpr std::string_view kFigureMark = "<!-- a gaussid figure -->";

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  std::string label;
  double low = 0, high = 1;
  std::vector<Tick> ticks;
  bool logarithmic = false;
};

/// With round ticks. If `widen`, the range grows to the ticks around it.
Axis linear_axis(std::string label, double low, double high, bool widen);

struct Point {
  double x = 0, y = 0;
};

struct Line {
  std::string name;
  std::vector<Point> points;  ///< Within the axes, from left to right.
  bool filled = false;
};

struct Figure {
  std::string title;  ///< For screen readers. A paper gives it a caption of its own.
  Axis x, y;
  std::vector<Line> lines;
};

/// Lines differ in their dashes as well as in color, so the figure can be printed in gray.
std::string to_svg(const Figure& figure);

}  // namespace gaussid
