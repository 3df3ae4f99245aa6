#include "gaussid/xqda.h"

#include <fmt/core.h>

#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/learn/xqda_forms.h"
#include "kernels/devices.h"

namespace gaussid {
namespace {

constexpr Index kRowsPerRead = 64;

/// The mean and spread of a few images from all over the set.
struct Glance {
  std::vector<float> mean;
  double variance;
};

Glance glance_at(const FeatureRows& features, std::span<const Index> order) {
  const std::vector<Index> chosen = picked(order, spread_indices(std::ssize(order), kRowsPerRead));
  const Index count = std::ssize(chosen);
  const Matrix<float> rows(count, features.cols());
  features.read(chosen, rows);
  const std::vector<double> mean = mean_row<float>(rows);
  const double squares = sum_of(count, [&](Index i) {
    add_scaled(rows.row(i), -1, mean);
    return squared_norm(rows.row(i));
  });
  return {{mean.begin(), mean.end()}, squares / static_cast<double>(count)};
}

template <class T>
Projection fit(const FeatureRows& features, std::span<const Label> labels, std::span<const Index> order,
               const std::vector<float>& shift, const XqdaOptions& options, const ComputeOptions& compute) {
  // Every form reads each image once, so the mean comes from the same pass.
  std::vector<double> mean(shift.begin(), shift.end());
  const auto read = [&](std::span<const Index> positions, MatrixView<T> out) {
    parallel_ranges(out.rows(), kRowsPerRead, [&](Range range) {
      const Matrix<float> rows(range.count, out.cols());
      features.read(picked(order, positions.subspan(range.first, range.count)), rows);
      copy<float>(rows, out.row_range(range.first, range.count));
      for (Index i = range.first; i < range.end(); ++i) add_scaled(out.row(i), -1, shift);
    });
    parallel_ranges(out.cols(), 1024, [&](Range cols) {
      add_scaled(std::span(mean).subspan(cols.first, cols.count),
                 static_cast<double>(out.rows()) / static_cast<double>(order.size()),
                 mean_row(out.col_range(cols.first, cols.count)));
    });
  };
  const TrainingSet<T> set{picked(labels, order), features.cols(), read};

  const auto n = static_cast<double>(set.rows()), d = static_cast<double>(set.cols), side = std::min(n, d);
  const double operations = n * d * side, bytes = 1.2 * sizeof(T) * side * (side + d);
  const auto algebra = make_algebra<T>(compute, operations, bytes);
  const Matrix<T> directions =
      options.solver == Solver::svd
          ? xqda_by_svd(*algebra, *make_algebra<double>(compute, operations, 64 * side * side), set, options)
      : n < d ? xqda_by_gram(*algebra, set, options)
              : xqda_by_scatters(*algebra, set, options);

  Projection projection{Matrix<float>::copy_of(directions), {}};
  for (Index i = 0; i < directions.rows(); ++i) {
    const std::span<float> direction = projection.directions.row(i);
    projection.center.push_back(static_cast<float>(sum_of(set.cols, [&](Index j) { return direction[j] * mean[j]; })));
    if (!std::isfinite(projection.center.back())) throw Error("XQDA's features hold a value that is not finite");
  }
  return projection;
}

}  // namespace

void validate(const XqdaOptions& options) {
  if (!(options.ridge > 0 && std::isfinite(options.ridge))) {
    throw OptionError(fmt::format("ridge is {}, but must be above 0", options.ridge));
  }
  if (!(options.min_ratio >= 1 && std::isfinite(options.min_ratio))) {
    throw OptionError(fmt::format("min-ratio is {}, but must be at least 1", options.min_ratio));
  }
  if (options.components.value_or(1) < 1) {
    throw OptionError(fmt::format("components is {}, but must be at least 1", *options.components));
  }
}

void check_xqda_labels(std::span<const Label> labels) {
  const CrossCameraPairs pairs(picked(labels, sorted_by_identity(labels)));
  if (pairs.person.sizes.size() < 2) {
    throw Error(fmt::format("XQDA needs at least two identities to train on, and there is {}",
                            pairs.person.sizes.empty() ? "none" : "only one identity"));
  }
  if (pairs.intra_count == 0) {
    throw Error(pairs.person.pairs() == 0
                    ? "XQDA has no cross-camera pair to train on: each training identity has only one image"
                    : "XQDA has no cross-camera pair to train on: no training identity is seen by two cameras");
  }
}

Projection fit_xqda(const FeatureRows& features, std::span<const Label> labels, const XqdaOptions& options,
                    const ComputeOptions& compute) {
  validate(options);
  if (features.rows() != std::ssize(labels)) {
    throw Error(fmt::format("there are {} rows of features but {} labels", features.rows(), labels.size()));
  }
  check_xqda_labels(labels);
  const std::vector<Index> order = sorted_by_identity(labels);
  const Index side = std::min(std::ssize(order), features.cols());
  if (options.solver == Solver::svd && side > kMaxSvdSize) {
    throw Error(fmt::format("--solver svd takes at most {} training images, and there are {}; use --solver eig",
                            kMaxSvdSize, order.size()));
  }
  // Single precision serves where it saves time, and the ridge neither drowns in the features' rounding nor drowns
  // them.
  const Glance glance = glance_at(features, order);
  const double contrast = glance.variance / options.ridge;
  const bool single = compute.precision == Precision::single && side > 256 && contrast > 100 && contrast < 2e5;
  return (single ? fit<float> : fit<double>)(features, labels, order, glance.mean, options, compute);
}

}  // namespace gaussid
