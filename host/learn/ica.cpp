#include <fmt/core.h>

#include <Eigen/Core>

#include "host/core/parallel.h"
#include "host/core/random.h"
#include "host/core/vectors.h"
#include "host/learn/centered.h"

namespace gaussid {
namespace {

constexpr int kMostSteps = 200;
constexpr double kTolerance = 1e-4;

/// The nearest orthogonal matrix, (W Wᵀ)^-½ W.
Matrix<float> decorrelated(ConstFloatRows rows) {
  const auto algebra = make_cpu_algebra<double>();
  const Matrix<double> wide = Matrix<double>::copy_of(rows), axes = algebra->product(wide, kPlain, wide, kTransposed);
  const std::vector<double> values = algebra->diagonalize(axes);
  const Matrix<double> turned = algebra->product(axes, kPlain, wide, kPlain);
  for (Index i = 0; i < turned.rows(); ++i)
    scale(turned.row(i), 1 / std::sqrt(std::max(values[i], 1e-14 * values.back())));
  return Matrix<float>::copy_of(algebra->product(axes, kTransposed, turned, kPlain));
}

/// The rotation of whitened components, a row each, that makes them least Gaussian.
Matrix<float> unmixing(ConstFloatRows whitened, std::uint64_t seed, const Monitor& monitor) {
  const Index size = whitened.rows(), count = whitened.cols();
  const auto algebra = make_cpu_algebra<float>();
  Random random(seed);
  Matrix<float> rotation(size, size);
  std::generate_n(rotation.data(), size * size, [&] { return random.uniform(-1, 1); });
  rotation = decorrelated(rotation);
  const Matrix<float> sources(size, count), next(size, size);
  for (int step = 0; step < kMostSteps; ++step) {
    algebra->multiply(1, rotation, kPlain, whitened, kPlain, 0, sources);
    parallel_ranges(size, pieces(1 << 15, count), [&](Range range) {
      for (Index i = range.first; i < range.end(); ++i) {
        Eigen::Map<Eigen::ArrayXf> source(sources.row(i).data(), count);
        source = source.tanh();
        const float slope = 1 - source.square().mean();
        for (Index j = 0; j < size; ++j) next(i, j) = -slope * rotation(i, j);
      }
    });
    algebra->multiply(1 / static_cast<float>(count), sources, kPlain, whitened, kTransposed, 1, next);
    const Matrix<float> before = std::exchange(rotation, decorrelated(next));
    double agreement = 1;
    for (Index i = 0; i < size; ++i) {
      agreement = std::min(agreement, std::abs(sum_of(size, [&](Index j) { return before(i, j) * rotation(i, j); })));
    }
    if (1 - agreement < kTolerance) return rotation;
  }
  monitor.notice(fmt::format(
      "ICA's sources still moved after {} steps; fewer --components settle sooner. Distances do not depend on it",
      kMostSteps));
  return rotation;
}

template <class T>
Projection ica_in(const CenteredRows& rows, const Components& components, std::uint64_t seed,
                  const ComputeOptions& compute) {
  const auto algebra = rows.algebra<T>(compute);
  const EigenPairs<T> axes = principal_axes(*algebra, rows, components);
  for (Index i = 0; i < axes.vectors.rows(); ++i) {
    scale(axes.vectors.row(i), std::sqrt(static_cast<double>(rows.rows()) / axes.values[i]));
  }
  const Matrix<float> whitened = Matrix<float>::copy_of(rows.projected<T>(*algebra, axes.vectors));
  const Matrix<T> rotation = Matrix<T>::copy_of(unmixing(whitened, seed, compute.monitor));
  return projection_of<T>(algebra->product(rotation, kPlain, axes.vectors, kPlain), rows.mean());
}

}  // namespace

Projection fit_ica(const FeatureRows& features, const Components& components, std::uint64_t seed,
                   const ComputeOptions& compute) {
  validate(components);
  const CenteredRows rows(features);
  return (rows.suits_single(compute) ? ica_in<float> : ica_in<double>)(rows, or_share(components, 0.9), seed, compute);
}

}  // namespace gaussid
