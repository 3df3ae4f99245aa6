#include "host/learn/centered.h"

#include <fmt/core.h>

#include <unordered_map>

#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "kernels/devices.h"

namespace gaussid {
namespace {

constexpr Index kRowsPerRead = 16;

}  // namespace

void validate(const Components& components) {
  if (components.count.value_or(1) < 1) {
    throw OptionError(fmt::format("components is {}, but must be at least 1", *components.count));
  }
  if (components.share && !(*components.share > 0 && *components.share < 1)) {
    throw OptionError(fmt::format("components is {}, but a share must be above 0 and below 1", *components.share));
  }
  if (components.count && components.share) throw OptionError("components is a count or a share, not both");
}

Groups identity_groups(const FeatureRows& features, std::span<const Label> labels) {
  if (features.rows() != std::ssize(labels)) {
    throw Error(fmt::format("there are {} rows of features but {} labels", features.rows(), labels.size()));
  }
  Groups groups;
  std::unordered_map<int, Index> numbers;
  for (const Label& label : labels) {
    const auto [entry, fresh] = numbers.try_emplace(label.identity, std::ssize(groups.sizes));
    if (fresh) groups.sizes.push_back(0);
    ++groups.sizes[groups.group_of.emplace_back(entry->second)];
  }
  return groups;
}

CenteredRows::CenteredRows(const FeatureRows& features)
    : CenteredRows(features, {std::vector<Index>(features.rows()), {features.rows()}}) {}

CenteredRows::CenteredRows(const FeatureRows& features, Groups groups)
    : features_(features), groups_(std::move(groups)), means_(std::ssize(groups_.sizes), cols()), mean_(cols()) {
  if (rows() < 2) throw Error(fmt::format("a projection needs at least two training images, not {}", rows()));
  const Matrix<float> chunk(std::min<Index>(rows(), 8 * kRowsPerRead), cols());
  for (Index first = 0; first < rows(); first += chunk.rows()) {
    const Index count = std::min(chunk.rows(), rows() - first);
    parallel_ranges(count, kRowsPerRead, [&](Range range) {
      features.read(indices(range.count, first + range.first), chunk.row_range(range.first, range.count));
    });
    parallel_ranges(cols(), 2048, [&](Range part) {
      for (Index i = 0; i < count; ++i) {
        add_scaled(means_.row(groups_.group_of[first + i]).subspan(part.first, part.count), 1,
                   chunk.row(i).subspan(part.first));
      }
    });
  }
  for (Index group = 0; group < means_.rows(); ++group) {
    add_scaled(mean_, 1 / static_cast<double>(rows()), means_.row(group));
    for (double& sum : means_.row(group)) sum /= static_cast<double>(groups_.sizes[group]);
  }
  if (!std::isfinite(squared_norm(std::span(mean_)))) throw Error("the features hold a value that is not finite");
}

bool CenteredRows::suits_single(const ComputeOptions& compute) const {
  const auto values = static_cast<double>(rows() * cols());
  return compute.precision == Precision::single && values * static_cast<double>(std::min(rows(), cols())) > 5e7;
}

template <class T>
std::unique_ptr<Algebra<T>> CenteredRows::algebra(const ComputeOptions& compute) const {
  const auto n = static_cast<double>(rows()), d = static_cast<double>(cols()), side = std::min(n, d);
  return make_algebra<T>(compute, n * d * side, 3.0 * sizeof(T) * side * (side + d));
}

template <class T>
void CenteredRows::read(Index first, MatrixView<T> out) const {
  parallel_ranges(out.rows(), kRowsPerRead, [&](Range range) {
    const Matrix<float> raw(range.count, cols());
    features_.read(indices(range.count, first + range.first), raw);
    for (Index i = 0; i < range.count; ++i) {
      const std::span<const double> mean = means_.row(groups_.group_of[first + range.first + i]);
      const std::span<T> row = out.row(range.first + i);
      for (Index j = 0; j < std::ssize(row); ++j) row[j] = static_cast<T>(raw(i, j) - mean[j]);
    }
  });
}

template <class T>
Matrix<T> CenteredRows::all() const {
  Matrix<T> centered(rows(), cols());
  read<T>(0, centered);
  return centered;
}

template <class T, class Visit>
void CenteredRows::for_each_chunk(const Visit& visit) const {
  const Matrix<T> buffer(std::min(rows(), std::clamp<Index>((Index{1} << 22) / cols(), 256, 4096)), cols());
  for (Index first = 0; first < rows(); first += buffer.rows()) {
    const MatrixView<T> chunk = buffer.row_range(0, std::min(buffer.rows(), rows() - first));
    read(first, chunk);
    visit(first, chunk);
  }
}

template <class T>
Matrix<T> CenteredRows::projected(Algebra<T>& algebra, MatrixView<const T> directions) const {
  Matrix<T> values(directions.rows(), rows());
  for_each_chunk<T>([&](Index first, MatrixView<T> chunk) {
    algebra.multiply(1, directions, kPlain, chunk, kTransposed, 0, values.col_range(first, chunk.rows()));
  });
  return values;
}

template <class T>
Matrix<T> CenteredRows::scatter(Algebra<T>& algebra) const {
  Matrix<T> sum(cols(), cols());
  const auto held = algebra.hold(sum);
  for_each_chunk<T>([&](Index, MatrixView<T> chunk) { algebra.add_gram(1, chunk, kTransposed, sum); });
  algebra.fetch(sum);
  return sum;
}

template <class T>
EigenPairs<T> kept_eigenpairs(Algebra<T>& algebra, MatrixView<T> symmetric, const Components& components) {
  const std::vector<T> ascending = algebra.diagonalize(symmetric);
  if (!(ascending.back() > 0)) throw Error("the training images are all alike, so there is no direction to learn");
  const Index size = std::ssize(ascending);
  const Index most = count_kept(ascending, kEigenvalueNoise<T> * ascending.back(), components.count);
  double wanted = components.share ? *components.share * sum_of(size, [&](Index i) { return ascending[i]; }) : HUGE_VAL;
  EigenPairs<T> kept;
  for (Index i = 0; i < most && wanted > 0; ++i) wanted -= kept.values.emplace_back(ascending[size - 1 - i]);
  kept.vectors = Matrix<T>(std::ssize(kept.values), size);
  for (Index i = 0; i < kept.vectors.rows(); ++i)
    copy(symmetric.row_range(size - 1 - i, 1), kept.vectors.row_range(i, 1));
  return kept;
}

template <class T>
Projection projection_of(MatrixView<T> directions, std::span<const double> mean) {
  Projection projection{Matrix<float>::copy_of(directions), std::vector<float>(directions.rows())};
  parallel_ranges(directions.rows(), kRowsPerRead, [&](Range range) {
    for (Index i = range.first; i < range.end(); ++i) {
      const std::span<float> direction = projection.directions.row(i);
      const auto smaller = [](float a, float b) { return std::abs(a) < std::abs(b); };
      if (*std::max_element(direction.begin(), direction.end(), smaller) < 0) scale(direction, -1);
      projection.center[i] =
          static_cast<float>(sum_of(directions.cols(), [&](Index j) { return direction[j] * mean[j]; }));
    }
  });
  return projection;
}

template std::unique_ptr<Algebra<float>> CenteredRows::algebra(const ComputeOptions&) const;
template std::unique_ptr<Algebra<double>> CenteredRows::algebra(const ComputeOptions&) const;
template Matrix<float> CenteredRows::all() const;
template Matrix<double> CenteredRows::all() const;
template Matrix<float> CenteredRows::scatter(Algebra<float>&) const;
template Matrix<double> CenteredRows::scatter(Algebra<double>&) const;
template Matrix<float> CenteredRows::projected(Algebra<float>&, MatrixView<const float>) const;
template Matrix<double> CenteredRows::projected(Algebra<double>&, MatrixView<const double>) const;
template EigenPairs<float> kept_eigenpairs(Algebra<float>&, MatrixView<float>, const Components&);
template EigenPairs<double> kept_eigenpairs(Algebra<double>&, MatrixView<double>, const Components&);
template Projection projection_of(MatrixView<float>, std::span<const double>);
template Projection projection_of(MatrixView<double>, std::span<const double>);

}  // namespace gaussid
