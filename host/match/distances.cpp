#include <fmt/core.h>

#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/match/row_distances.h"
#include "host/match/squared_distances.h"
#include "host/match/summed_distances.h"
#include "kernels/devices.h"

namespace gaussid {
namespace {

constexpr Index kRowsPerTask = 16;

std::vector<float> squared_norms(ConstFloatRows rows) {
  std::vector<float> norms(rows.rows());
  parallel_ranges(rows.rows(), 1024, [&](Range range) {
    for (Index i = range.first; i < range.end(); ++i) {
      norms[i] = static_cast<float>(squared_norm(rows.row(i)));
      if (!(norms[i] < 1e37F)) throw Error("a feature vector is not finite, or too large for single precision");
    }
  });
  return norms;
}

class RowDistances final : public Distances {
 public:
  explicit RowDistances(std::shared_ptr<const FeatureRows> rows) : rows_(std::move(rows)) {}

  Index queries() const override { return rows_->rows(); }
  Index gallery() const override { return rows_->cols(); }

  void for_each_row(const Visitor& visit) const override {
    parallel_ranges(queries(), kRowsPerTask, [&](Range range) {
      const Matrix<float> row(1, gallery());
      for (Index query = range.first; query < range.end(); ++query) {
        rows_->read({&query, 1}, row);
        int not_numbers = 0;  // Without an early exit, it vectorizes.
        for (const float value : row.row(0)) not_numbers |= static_cast<int>(std::isnan(value));
        if (not_numbers != 0) throw Error(fmt::format("row {} of the distances holds a NaN", query));
        visit(query, row.row(0));
      }
    });
  }

 private:
  std::shared_ptr<const FeatureRows> rows_;
};

class VectorDistances final : public Distances {
 public:
  VectorDistances(Matrix<float> queries, Matrix<float> gallery, Distance distance, ComputeOptions compute)
      : queries_(std::move(queries)), gallery_(std::move(gallery)), distance_(distance), compute_(std::move(compute)) {
    if (distance == Distance::cosine) {
      for (Index j = 0; j < gallery_.rows(); ++j) {
        if (squared_norm(gallery_.row(j)) == 0) zero_vectors_.push_back(j);
      }
    }
    prepare_vectors(queries_, gallery_, distance);
  }

  Index queries() const override { return queries_.rows(); }
  Index gallery() const override { return gallery_.rows(); }

  void for_each_row(const Visitor& visit) const override {
    for_each_squared_row(queries_, gallery_, compute_, [&](Index query, std::span<float> row) {
      if (distance_ == Distance::cosine) scale(row, 0.5);
      for (const Index j : zero_vectors_) row[j] = 1;
      if (distance_ == Distance::euclidean) {
        for (float& value : row) value = std::sqrt(value);
      }
      visit(query, row);
    });
  }

 private:
  Matrix<float> queries_, gallery_;
  Distance distance_;
  ComputeOptions compute_;
  std::vector<Index> zero_vectors_;  ///< Their cosine with anything is 0.
};

}  // namespace

void require_same_length(ConstFloatRows queries, ConstFloatRows gallery) {
  if (queries.cols() != gallery.cols()) {
    throw Error(fmt::format("the queries have {} dimensions and the gallery {}", queries.cols(), gallery.cols()));
  }
}

void prepare_vectors(FloatRows queries, FloatRows gallery, Distance distance) {
  require_same_length(queries, gallery);
  if (!ranks_as_euclidean(distance)) {
    throw OptionError(fmt::format("distance {} cannot be used here; use euclidean or cosine", name_of(distance)));
  }
  const auto each_row = [&](const auto& change) {
    for (const FloatRows rows : {queries, gallery}) {
      parallel_ranges(rows.rows(), 256, [&](Range range) {
        for (Index i = range.first; i < range.end(); ++i) change(rows.row(i));
      });
    }
  };
  if (distance == Distance::cosine) each_row(scale_to_unit);
  if (gallery.empty()) return;
  // Rounded to a few bits, the center keeps whole-numbered features exact, and so their ties.
  std::vector<double> center = mean_row(gallery);
  for (Index j = 0; j < gallery.cols(); ++j) {
    const double gap =
        std::max(std::abs(center[j] - gallery(0, j)), std::abs(center[j] - gallery(gallery.rows() - 1, j)));
    const double unit = std::exp2(std::floor(std::log2(gap)));
    if (gap > 0) center[j] = std::round(center[j] / unit) * unit;
  }
  each_row([&](std::span<float> row) { add_scaled(row, -1, center); });
}

void for_each_squared_row(ConstFloatRows queries, ConstFloatRows gallery, const ComputeOptions& compute,
                          const Distances::Visitor& visit) {
  const Index block_rows = queries_per_block(gallery.rows());
  const Matrix<float> block(std::min(block_rows, queries.rows()), gallery.rows());
  const std::vector<float> query_norms = squared_norms(queries), gallery_norms = squared_norms(gallery);
  const auto size = static_cast<double>(gallery.rows()), length = static_cast<double>(gallery.cols());
  const auto algebra = make_algebra<float>(compute, 2 * static_cast<double>(queries.rows()) * size * length,
                                           sizeof(float) * size * (length + static_cast<double>(block_rows)));
  const auto held = algebra->hold(gallery);
  for (Index first = 0; first < queries.rows(); first += block_rows) {
    const Index count = std::min(block_rows, queries.rows() - first);
    algebra->multiply(-2, queries.row_range(first, count), kPlain, gallery, kTransposed, 0, block.row_range(0, count));
    parallel_for(count, [&](Index i) {
      const std::span<float> row = block.row(i);
      const float own = query_norms[first + i];
      for (Index j = 0; j < gallery.rows(); ++j) row[j] = std::max(row[j] + gallery_norms[j] + own, 0.0F);
      visit(first + i, row);
    });
  }
}

Matrix<float> Distances::to_matrix() const {
  Matrix<float> matrix(queries(), gallery());
  for_each_row(
      [&](Index query, std::span<float> row) { std::copy(row.begin(), row.end(), matrix.row(query).begin()); });
  return matrix;
}

std::unique_ptr<Distances> row_distances(std::shared_ptr<const FeatureRows> rows) {
  return std::make_unique<RowDistances>(std::move(rows));
}

std::unique_ptr<Distances> stored_distances(ConstFloatRows matrix) {
  return row_distances(std::make_shared<RowsInMemory>(matrix));
}

std::unique_ptr<Distances> vector_distances(Matrix<float> queries, Matrix<float> gallery, Distance distance,
                                            const ComputeOptions& compute) {
  if (distance == Distance::manhattan) return summed_distances(std::move(queries), gallery, {simd::PairTerm::absolute});
  if (distance == Distance::chi_square)
    return summed_distances(std::move(queries), gallery, {simd::PairTerm::chi_square});
  return std::make_unique<VectorDistances>(std::move(queries), std::move(gallery), distance, compute);
}

}  // namespace gaussid
