#include <array>

#include "gaussid/gray.h"

namespace gaussid {
namespace {

constexpr int kBins = 256;

/// Otsu's rule: the first bin of the upper class, where the variance between two classes is largest.
int first_warm_bin(MatrixView<const std::uint8_t> bins) {
  std::array<double, kBins> counts{};
  double total = 0, sum = 0;
  for (Index y = 0; y < bins.rows(); ++y) {
    for (const std::uint8_t bin : bins.row(y)) ++counts[bin];
  }
  for (int bin = 0; bin < kBins; ++bin) {
    total += counts[bin];
    sum += bin * counts[bin];
  }
  int first = 0;
  double cold = 0, cold_sum = 0, best = 0;
  for (int bin = 0; (cold += counts[bin]) < total; ++bin) {
    cold_sum += bin * counts[bin];
    const double gap = cold_sum * total - sum * cold, between = gap * gap / (cold * (total - cold));
    if (cold == 0 || between <= best) continue;
    best = between;
    first = bin + 1;
  }
  return first;
}

struct Region {
  Index left, top, right, bottom, area = 0;

  void include(Index x, Index y) {
    left = std::min(left, x);
    right = std::max(right, x);
    top = std::min(top, y);
    bottom = std::max(bottom, y);
  }
};

/// Clears the connected warm pixels around one.
Region take_region(MatrixView<std::uint8_t> bins, int warm, Index start_x, Index start_y) {
  Region region{start_x, start_y, start_x, start_y};
  std::vector<std::pair<Index, Index>> open;
  const auto reach = [&](Index x, Index y) {
    if (x < 0 || y < 0 || x >= bins.cols() || y >= bins.rows() || bins(y, x) < warm) return;
    bins(y, x) = 0;
    open.emplace_back(x, y);
  };
  for (reach(start_x, start_y); !open.empty(); ++region.area) {
    const auto [x, y] = open.back();
    open.pop_back();
    region.include(x, y);
    for (const Index step : {-1, 1}) {
      reach(x + step, y);
      reach(x, y + step);
    }
  }
  return region;
}

}  // namespace

Box foreground_box(ConstFloatRows levels) {
  const auto [coldest, warmest] = level_range(levels);
  if (!(warmest > coldest)) return {0, 0, static_cast<int>(levels.cols()), static_cast<int>(levels.rows())};
  const Matrix<std::uint8_t> bins(levels.rows(), levels.cols());
  const double bins_per_level = (kBins - 0.5) / (double{warmest} - coldest);
  for (Index y = 0; y < levels.rows(); ++y) {
    for (Index x = 0; x < levels.cols(); ++x)
      bins(y, x) = static_cast<std::uint8_t>((levels(y, x) - coldest) * bins_per_level);
  }
  const int warm = first_warm_bin(bins);
  std::vector<Region> regions;
  for (Index y = 0; y < bins.rows(); ++y) {
    for (Index x = 0; x < bins.cols(); ++x) {
      if (bins(y, x) >= warm) regions.push_back(take_region(bins, warm, x, y));
    }
  }
  // Cold glasses can cut a face in two, so large regions join the largest; specks do not.
  constexpr Index kSmallestShare = 8;
  Region all = *std::max_element(regions.begin(), regions.end(), [](auto& a, auto& b) { return a.area < b.area; });
  for (const Region& region : regions) {
    if (region.area * kSmallestShare < all.area) continue;
    all.include(region.left, region.top);
    all.include(region.right, region.bottom);
  }
  return {static_cast<int>(all.left), static_cast<int>(all.top), static_cast<int>(all.right - all.left + 1),
          static_cast<int>(all.bottom - all.top + 1)};
}

}  // namespace gaussid
