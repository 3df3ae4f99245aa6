#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gaussid/descriptor.h"
#include "gaussid/matrix.h"

namespace gaussid {

/// Rows of equal length that can be read in any order, from memory or from disk. Any thread may read.
class FeatureRows {
 public:
  virtual ~FeatureRows() = default;
  virtual Index rows() const = 0;
  virtual Index cols() const = 0;
  virtual void read(std::span<const Index> rows, FloatRows out) const = 0;
};

class RowsInMemory final : public FeatureRows {
 public:
  /// Refers to the caller's matrix.
  explicit RowsInMemory(ConstFloatRows matrix) : view_(matrix) {}
  explicit RowsInMemory(Matrix<float>&& matrix) : owned_(std::move(matrix)), view_(owned_) {}

  Index rows() const override { return view_.rows(); }
  Index cols() const override { return view_.cols(); }
  void read(std::span<const Index> rows, FloatRows out) const override {
    for (Index i = 0; i < out.rows(); ++i) copy(view_.row_range(rows[i], 1), out.row_range(i, 1));
  }

 private:
  Matrix<float> owned_;
  ConstFloatRows view_;
};

/// Where rows came from. Only rows of one kind can be compared.
struct FeatureKind {
  std::optional<DescriptorOptions> descriptor;  ///< Empty for foreign features.
  std::vector<Block> blocks;
  std::string model_id;      ///< Set if the rows are the compact vectors of that model.
  bool needs_model = false;  ///< Euclidean distance does not rank those vectors as their model does.

  static FeatureKind of(const DescriptorOptions& options) { return {options, blocks_of(options), {}}; }
};

/// Who is in an image and which camera saw it, as numbers that only need to be equal or not.
struct Label {
  static constexpr int kJunk = -1;  ///< An identity that training and ranking leave out.

  int identity = 0;
  int camera = 0;
};

}  // namespace gaussid
