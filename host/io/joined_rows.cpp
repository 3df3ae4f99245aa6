#include "host/io/joined_rows.h"

#include <algorithm>

namespace gaussid {
namespace {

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

SharedRows stacked(std::vector<SharedRows> parts) {
  return parts.size() == 1 ? parts.front() : std::make_shared<Stacked>(std::move(parts));
}

SharedRows side_by_side(std::vector<SharedRows> parts) {
  return parts.size() == 1 ? parts.front() : std::make_shared<SideBySide>(std::move(parts));
}

}  // namespace gaussid
