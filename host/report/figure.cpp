#include "host/report/figure.h"

#include <fmt/core.h>

#include <cmath>

#include "host/report/render.h"

namespace gaussid {
namespace {

// At 89 mm, the width of a column in a paper, the text is 8 and 9 points high.
constexpr std::string_view kForm =
    R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="89mm" height="{{millimeters}}mm" viewBox="0 0 400 {{bottom}}" role="img" font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" font-size="12.5">
{{{mark}}}
<title>{{title}}</title>
<rect width="400" height="{{bottom}}" fill="#fff"/>
<path d="{{#x_ticks}}M{{at}} 10V265{{/x_ticks}}{{#y_ticks}}M54 {{at}}H384{{/y_ticks}}" fill="none" stroke="#e2e2e2" stroke-width="0.7"/>
<path d="M54 10H384V265H54Z{{#x_ticks}}M{{at}} 265v4{{/x_ticks}}{{#y_ticks}}M54 {{at}}h-4{{/y_ticks}}" fill="none" stroke="#000" stroke-width="0.8"/>
{{#x_ticks}}
<text x="{{at}}" y="283" text-anchor="middle">{{label}}</text>
{{/x_ticks}}
{{#y_ticks}}
<text x="47" y="{{at}}" dy="4.3" text-anchor="end">{{label}}</text>
{{/y_ticks}}
<text x="219" y="303" text-anchor="middle" font-size="14">{{x_label}}</text>
<text transform="translate(15 137.5) rotate(-90)" text-anchor="middle" font-size="14">{{y_label}}</text>
{{#lines}}
<polyline points="{{points}}" fill="{{fill}}" fill-opacity="0.2" stroke="{{color}}" stroke-dasharray="{{dashes}}" stroke-width="{{weight}}" stroke-linejoin="round"/>
{{/lines}}
{{#legend}}
<g transform="translate({{x}} {{y}})">
<rect width="{{width}}" height="{{height}}" fill="#fff" fill-opacity="0.9" stroke="#999" stroke-width="0.6"/>
{{#lines}}
<path d="M7 {{row}}h28" stroke="{{color}}" stroke-dasharray="{{dashes}}" stroke-width="{{weight}}"/>
<text x="41" y="{{row}}" dy="4.3">{{name}}</text>
{{/lines}}
</g>
{{/legend}}
</svg>
)svg";

struct Rectangle {
  double x, y, width, height;
};

constexpr Rectangle kPlot{54, 10, 330, 255};
constexpr double kLegendRow = 16, kWidth = 400, kHeight = 310, kMillimeters = 89;

// Okabe and Ito's colors, which the color-blind can tell apart.
constexpr const char* kColors[] = {"#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9"};
constexpr const char* kDashes[] = {"none", "7 3", "2 2", "9 2.5 2 2.5", "4 4", "12 4"};

double along(const Axis& axis, double value) {
  return axis.logarithmic ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                          : (value - axis.low) / (axis.high - axis.low);
}

Point place(const Figure& figure, Point point) {
  return {kPlot.x + kPlot.width * along(figure.x, point.x), kPlot.y + kPlot.height * (1 - along(figure.y, point.y))};
}

bool hides_a_line(const Rectangle& box, const Figure& figure) {
  for (const Line& line : figure.lines) {
    for (std::size_t i = 1; i < line.points.size(); ++i) {
      const Point from = place(figure, line.points[i - 1]), to = place(figure, line.points[i]);
      const int steps = 1 + static_cast<int>(std::hypot(to.x - from.x, to.y - from.y) / 4);
      for (int step = 0; step < steps; ++step) {
        const double x = from.x + (to.x - from.x) * step / steps - box.x,
                     y = from.y + (to.y - from.y) * step / steps - box.y;
        if (x > 0 && x < box.width && y > 0 && y < box.height) return true;
      }
    }
  }
  return false;
}

/// In a corner where it hides nothing, or else below the axis.
Rectangle legend_of(const Figure& figure) {
  constexpr double kMargin = 8, kLetterWidth = 6.9;
  double letters = 0;
  for (const Line& line : figure.lines) letters = std::max(letters, static_cast<double>(line.name.size()));
  const double width = std::min(48 + kLetterWidth * letters, kPlot.width - 2 * kMargin),
               height = 6 + kLegendRow * static_cast<double>(figure.lines.size());
  for (const double y : {kPlot.y + kPlot.height - kMargin - height, kPlot.y + kMargin}) {
    for (const double x : {kPlot.x + kPlot.width - kMargin - width, kPlot.x + kMargin}) {
      const Rectangle corner{x, y, width, height};
      if (height < kPlot.height - 2 * kMargin && !hides_a_line(corner, figure)) return corner;
    }
  }
  return {kPlot.x + (kPlot.width - width) / 2, kHeight + 3, width, height};
}

}  // namespace

Axis linear_axis(std::string label, double low, double high, bool widen) {
  constexpr double kMostSteps = 6, kRounding = 1e-9;
  const double least = (high - low) / kMostSteps, decade = std::pow(10.0, std::floor(std::log10(least)));
  const double step = decade * (least > 5 * decade ? 10 : least > 2 * decade ? 5 : least > decade ? 2 : 1);
  Axis axis{std::move(label), widen ? std::floor(low / step + kRounding) * step : low,
            widen ? std::ceil(high / step - kRounding) * step : high};
  for (auto i = std::llround(std::ceil(axis.low / step - kRounding));
       static_cast<double>(i) <= axis.high / step + kRounding; ++i) {
    const double value = static_cast<double>(i) * step;
    axis.ticks.push_back({value, fmt::format("{:.7g}", value)});
  }
  return axis;
}

std::string to_svg(const Figure& figure) {
  const Rectangle legend = legend_of(figure);
  const double bottom = std::max(kHeight, legend.y + legend.height + 2);
  Json values{{"mark", kFigureMark},
              {"bottom", bottom},
              {"millimeters", bottom * kMillimeters / kWidth},
              {"title", figure.title},
              {"x_label", figure.x.label},
              {"y_label", figure.y.label},
              {"legend", {{"x", legend.x}, {"y", legend.y}, {"width", legend.width}, {"height", legend.height}}}};
  for (const Tick& tick : figure.x.ticks) {
    values["x_ticks"].push_back({{"at", place(figure, {tick.value, figure.y.low}).x}, {"label", tick.label}});
  }
  for (const Tick& tick : figure.y.ticks) {
    values["y_ticks"].push_back({{"at", place(figure, {figure.x.low, tick.value}).y}, {"label", tick.label}});
  }
  for (std::size_t i = 0; i < figure.lines.size(); ++i) {
    const Line& line = figure.lines[i];
    std::string points;
    for (const Point& point : line.points)
      points += fmt::format("{:.2f},{:.2f} ", place(figure, point).x, place(figure, point).y);
    const char* const color = kColors[i % std::size(kColors)];
    values["lines"].push_back({{"name", line.name},
                               {"points", points},
                               {"color", color},
                               {"fill", line.filled ? color : "none"},
                               {"weight", line.filled ? 1.2 : 1.8},
                               {"dashes", kDashes[i % std::size(kDashes)]},
                               {"row", 3 + kLegendRow * (static_cast<double>(i) + 0.5)}});
  }
  return render(kForm, values);
}

}  // namespace gaussid
