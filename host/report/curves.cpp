#include "host/report/curves.h"

#include <fmt/format.h>

#include <cmath>

#include "host/io/csv.h"
#include "host/report/scores_json.h"

namespace gaussid {
namespace {

/// A legend has room only for the end of a long name, which is what tells paths apart.
std::string legend_name(std::span<const Evaluation> results, const Evaluation& result) {
  constexpr std::size_t kLongest = 26;
  const auto last_part = [](const std::string& path) {
    const std::size_t end = path.find_last_not_of('/') + 1, start = path.rfind('/', end - 1) + 1;
    return end > start ? path.substr(start, end - start) : path;
  };
  const auto alike = [&](const Evaluation& other) { return last_part(other.dataset) == last_part(result.dataset); };
  std::string name =
      std::count_if(results.begin(), results.end(), alike) == 1 ? last_part(result.dataset) : result.dataset;
  if (name.size() <= kLongest) return name;
  std::size_t start = name.size() - kLongest + 2;
  while (start < name.size() && (static_cast<unsigned char>(name[start]) & 0xc0U) == 0x80U) ++start;
  return "…" + name.substr(start);
}

/// Up to 100%, from a round value below all lines.
Axis percent_axis(const char* label, std::span<const Line> lines) {
  double low = 90;
  for (const Line& line : lines) {
    for (const Point& point : line.points) low = std::min(low, point.y);
  }
  return linear_axis(label, low, 100, true);
}

Curves cmc_curves(std::span<const Evaluation> results) {
  constexpr double kMostRanksDrawn = 50;
  Curves curves{{"Cumulative match characteristic"}, kCurveKinds[0].header};
  double last_rank = 2;
  for (const Evaluation& result : results) {
    const std::vector<double> cmc = mean_cmc(result.splits);
    Line line{fmt::format("{} (rank-1 {:.1f}%)", legend_name(results, result), 100 * cmc.front())};
    for (std::size_t k = 0; k < cmc.size(); ++k) {
      const auto rank = static_cast<double>(k + 1);
      append_csv_row(curves.csv, {result.dataset, std::to_string(k + 1), fmt::to_string(cmc[k])});
      if (rank <= kMostRanksDrawn) line.points.push_back({rank, 100 * cmc[k]});
    }
    last_rank = std::max(last_rank, line.points.back().x);
    curves.figure.lines.push_back(std::move(line));
  }
  Axis& ranks = curves.figure.x = linear_axis("Rank", 1, last_rank, false);
  std::erase_if(ranks.ticks,
                [](const Tick& tick) { return tick.value < 1.9 || tick.label.find('.') != std::string::npos; });
  ranks.ticks.push_back({1, "1"});
  curves.figure.y = percent_axis("Identification rate (%)", curves.figure.lines);
  return curves;
}

/// In whole decades, from below the least FAR above 0.
Axis far_axis(const char* label, std::span<const Line> lines) {
  double least = 10;
  for (const Line& line : lines) least = std::min(least, line.points.front().x);
  Axis axis{.label = label, .high = 100, .logarithmic = true};
  for (auto decade = static_cast<int>(std::floor(std::log10(least) + 1e-9)); decade <= 2; ++decade) {
    axis.ticks.push_back(
        {std::pow(10.0, decade), fmt::format("{:.{}f}", std::pow(10.0, decade), std::max(-decade, 0))});
  }
  axis.low = axis.ticks.front().value;
  return axis;
}

Curves tradeoff_curves(std::span<const Evaluation> results, bool open_set) {
  constexpr double kLeastFarDrawn = 1e-6;
  Curves curves{{open_set ? "Open-set identification" : "Receiver operating characteristic"},
                kCurveKinds[open_set ? 2 : 1].header};
  for (const Evaluation& result : results) {
    const std::optional<Tradeoff> tradeoff = open_set ? mean_open_set(result.splits) : mean_roc(result.splits);
    if (!tradeoff) continue;
    Line line{legend_name(results, result)};
    if (!open_set) line.name += fmt::format(" (EER {:.2f}%)", 100 * means_json(result.splits)["eer"].get<double>());
    for (const OperatingPoint& point : tradeoff->curve) {
      append_csv_row(curves.csv, {result.dataset, fmt::to_string(point.far), fmt::to_string(point.gar),
                                  fmt::to_string(point.frr()), fmt::to_string(point.threshold)});
      if (point.far >= kLeastFarDrawn) line.points.push_back({100 * point.far, 100 * point.gar});
    }
    curves.figure.lines.push_back(std::move(line));
  }
  curves.figure.x = far_axis(open_set ? "Impostor probes accepted (%)" : "False accept rate (%)", curves.figure.lines);
  curves.figure.y =
      percent_axis(open_set ? "Detection and identification rate (%)" : "Genuine accept rate (%)", curves.figure.lines);
  return curves;
}

}  // namespace

std::vector<Curves> curves_of(std::span<const Evaluation> results) {
  return {cmc_curves(results), tradeoff_curves(results, false), tradeoff_curves(results, true)};
}

Figure histogram_figure(const Histogram& histogram) {
  const double low = histogram.low, high = histogram.high > low ? histogram.high : low + std::max(1.0, std::abs(low));
  Figure figure{"Distances of genuine and impostor pairs", linear_axis("Distance", low, high, false)};
  double tallest = 1;
  for (const auto& [name, shares] : {std::pair("genuine", &histogram.genuine), {"impostor", &histogram.impostors}}) {
    Line& line = figure.lines.emplace_back(Line{name, {{low, 0}}, true});
    const double step = (high - low) / static_cast<double>(shares->size());
    for (const double share : *shares) {
      const double left = line.points.back().x;
      line.points.insert(line.points.end(), {{left, 100 * share}, {left + step, 100 * share}});
      tallest = std::max(tallest, 100 * share);
    }
    line.points.push_back({high, 0});
  }
  figure.y = linear_axis("Share of the pairs (%)", 0, tallest, true);
  return figure;
}

}  // namespace gaussid
