#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace gaussid {

using Index = std::ptrdiff_t;

/// A row-major matrix that belongs to someone else.
template <class T>
class MatrixView {
 public:
  MatrixView() = default;
  MatrixView(T* data, Index rows, Index cols) : MatrixView(data, rows, cols, cols) {}
  MatrixView(T* data, Index rows, Index cols, Index stride) : data_(data), rows_(rows), cols_(cols), stride_(stride) {}
  template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
  MatrixView(const MatrixView<U>& other) : MatrixView(other.data(), other.rows(), other.cols(), other.stride()) {}

  T* data() const { return data_; }
  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index stride() const { return stride_; }
  bool empty() const { return rows_ == 0 || cols_ == 0; }

  T& operator()(Index row, Index col) const { return data_[row * stride_ + col]; }
  std::span<T> row(Index row) const { return {data_ + row * stride_, static_cast<std::size_t>(cols_)}; }
  MatrixView block(Index row, Index col, Index rows, Index cols) const {
    return {data_ + row * stride_ + col, rows, cols, stride_};
  }
  MatrixView row_range(Index first, Index count) const { return block(first, 0, count, cols_); }
  MatrixView col_range(Index first, Index count) const { return block(0, first, rows_, count); }

 private:
  T* data_ = nullptr;
  Index rows_ = 0, cols_ = 0, stride_ = 0;
};

namespace detail {
/// Zeroed memory, aligned for any vector type. Throws Error when there is not enough.
std::shared_ptr<void> allocate_zeroed(Index rows, Index cols, std::size_t element_bytes);
}  // namespace detail

/// Copies between matrices of one shape, converting the element type.
template <class From, class To>
void copy(MatrixView<From> from, MatrixView<To> to) {
  for (Index i = 0; i < from.rows(); ++i) std::copy_n(from.row(i).data(), from.cols(), to.row(i).data());
}

/// A row-major matrix that owns its elements. It starts as zeros and is copied only on request.
template <class T>
class Matrix : public MatrixView<T> {
 public:
  Matrix() = default;
  Matrix(Index rows, Index cols) : memory_(detail::allocate_zeroed(rows, cols, sizeof(T))) {
    view() = {static_cast<T*>(memory_.get()), rows, cols};
  }
  template <class U>
  static Matrix copy_of(MatrixView<U> source) {
    Matrix result(source.rows(), source.cols());
    copy(source, result.view());
    return result;
  }

  Matrix(Matrix&& other) noexcept { *this = std::move(other); }
  Matrix& operator=(Matrix&& other) noexcept {
    view() = std::exchange(other.view(), {});
    memory_ = std::move(other.memory_);
    return *this;
  }
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;
  ~Matrix() = default;

 private:
  MatrixView<T>& view() { return *this; }

  std::shared_ptr<void> memory_;
};

using FloatRows = MatrixView<float>;
using ConstFloatRows = MatrixView<const float>;

}  // namespace gaussid
