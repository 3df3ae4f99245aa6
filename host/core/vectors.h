#pragma once

// Small operations on rows. Sums are taken in double precision.

#include <cmath>
#include <vector>

#include "gaussid/matrix.h"

namespace gaussid {

/// Σ term(i) for i < count, in several chains so that it vectorizes.
template <class Term>
double sum_of(Index count, const Term& term) {
  constexpr Index kChains = 8;
  double chains[kChains] = {}, sum = 0;
  Index i = 0;
  for (; i + kChains <= count; i += kChains) {
    for (Index c = 0; c < kChains; ++c) chains[c] += term(i + c);
  }
  for (; i < count; ++i) sum += term(i);
  for (const double chain : chains) sum += chain;
  return sum;
}

template <class T>
double squared_norm(std::span<T> row) {
  return sum_of(std::ssize(row), [&](Index i) { return static_cast<double>(row[i]) * row[i]; });
}

template <class T>
void scale(std::span<T> row, double factor) {
  for (T& value : row) value *= static_cast<T>(factor);
}

/// A row of zeros stays zero.
inline void scale_to_unit(std::span<float> row) {
  const double norm = std::sqrt(squared_norm(row));
  if (norm > 1e-37) scale(row, 1 / norm);
}

/// to += factor * from
template <class To, class From>
void add_scaled(To&& to, double factor, const From& from) {
  using T = std::remove_reference_t<decltype(to[0])>;
  for (std::size_t i = 0; i < to.size(); ++i) to[i] += static_cast<T>(factor) * static_cast<T>(from[i]);
}

template <class T>
std::vector<double> mean_row(MatrixView<T> rows) {
  std::vector<double> mean(rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) add_scaled(mean, 1, rows.row(i));
  for (double& value : mean) value /= static_cast<double>(rows.rows());
  return mean;
}

inline std::vector<Index> indices(Index count, Index first = 0) {
  std::vector<Index> all(count);
  for (Index i = 0; i < count; ++i) all[i] = first + i;
  return all;
}

/// At most `most` of the indices below `count`, evenly apart.
inline std::vector<Index> spread_indices(Index count, Index most) {
  std::vector<Index> some = indices(std::min(count, most));
  for (Index& i : some) i = i * count / std::ssize(some);
  return some;
}

template <class Values>
auto picked(const Values& values, std::span<const Index> positions) {
  std::vector<std::remove_cvref_t<decltype(values[0])>> result;
  result.reserve(positions.size());
  for (const Index position : positions) result.push_back(values[position]);
  return result;
}

}  // namespace gaussid
