#include "host/io/derived_rows.h"

#include <algorithm>

#include "host/core/parallel.h"
#include "host/core/vectors.h"

namespace gaussid {
namespace {

class SelectedRows final : public FeatureRows {
 public:
  SelectedRows(SharedRows rows, std::vector<Index> positions)
      : rows_(std::move(rows)), positions_(std::move(positions)) {}

  Index rows() const override { return std::ssize(positions_); }
  Index cols() const override { return rows_->cols(); }
  void read(std::span<const Index> rows, FloatRows out) const override { rows_->read(picked(positions_, rows), out); }

 private:
  SharedRows rows_;
  std::vector<Index> positions_;
};

class Stacked final : public FeatureRows {
 public:
  explicit Stacked(std::vector<SharedRows> parts) : parts_(std::move(parts)) {
    for (const SharedRows& part : parts_) starts_.push_back(starts_.back() + part->rows());
  }

  Index rows() const override { return starts_.back(); }
  Index cols() const override { return parts_.front()->cols(); }

  void read(std::span<const Index> rows, FloatRows out) const override {
    std::vector<Index> run;
    for (Index first = 0; first < out.rows(); first += std::ssize(run)) {
      const auto next = std::upper_bound(starts_.begin(), starts_.end(), rows[first]);
      run.clear();
      for (Index i = first; i < out.rows() && rows[i] >= next[-1] && rows[i] < *next; ++i)
        run.push_back(rows[i] - next[-1]);
      parts_[next - starts_.begin() - 1]->read(run, out.row_range(first, std::ssize(run)));
    }
  }

 private:
  std::vector<SharedRows> parts_;
  std::vector<Index> starts_{0};
};

class SideBySide final : public FeatureRows {
 public:
  explicit SideBySide(std::vector<SharedRows> parts) : parts_(std::move(parts)) {
    for (const SharedRows& part : parts_) cols_ += part->cols();
  }

  Index rows() const override { return parts_.front()->rows(); }
  Index cols() const override { return cols_; }

  void read(std::span<const Index> rows, FloatRows out) const override {
    Index first = 0;
    for (const SharedRows& part : parts_) {
      part->read(rows, out.col_range(first, part->cols()));
      first += part->cols();
    }
  }

 private:
  std::vector<SharedRows> parts_;
  Index cols_ = 0;
};

}  // namespace

SharedRows selected_rows(SharedRows rows, std::vector<Index> positions) {
  return std::make_shared<SelectedRows>(std::move(rows), std::move(positions));
}

SharedRows stacked(std::vector<SharedRows> parts) {
  return parts.size() == 1 ? parts.front() : std::make_shared<Stacked>(std::move(parts));
}

SharedRows transposed(const FeatureRows& columns) {
  Matrix<float> matrix(columns.cols(), columns.rows());
  parallel_ranges(columns.rows(), 32, [&](Range range) {
    const Matrix<float> some(range.count, columns.cols());
    columns.read(indices(range.count, range.first), some);
    for (Index i = 0; i < matrix.rows(); ++i) {
      for (Index j = 0; j < range.count; ++j) matrix(i, range.first + j) = some(j, i);
    }
  });
  return std::make_shared<RowsInMemory>(std::move(matrix));
}

SharedRows side_by_side(std::vector<SharedRows> parts) {
  return parts.size() == 1 ? parts.front() : std::make_shared<SideBySide>(std::move(parts));
}

}  // namespace gaussid
