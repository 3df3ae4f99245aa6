#pragma once

// Half precision and the tensor cores' products. Sums are rounded toward zero, as theirs are.

#include <cuda_runtime.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's own names.
struct __half {
  std::uint16_t bits;
};

struct __half2 {
  __half x, y;
};

__half2 __floats2half2_rn(float first, float second);
float __low2float(__half2 pair);
float __high2float(__half2 pair);

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

/// An operand, whose lines run along the sum. It is read when it is multiplied.
struct Lines {
  const __half* data;
  std::size_t stride;
};

/// A lane's half of a row.
struct Sums {
  static constexpr int num_elements = 8;
  float x[num_elements];
};

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment;
template <>
struct fragment<matrix_a, 16, 16, 16, __half, row_major> : Lines {};
template <>
struct fragment<matrix_b, 16, 16, 16, __half, col_major> : Lines {};
template <>
struct fragment<accumulator, 16, 16, 16, float> : Sums {};

void fill_fragment(Sums& sums, float value);
void load_matrix_sync(Lines& lines, const __half* data, unsigned stride);
void mma_sync(Sums& out, const Lines& a, const Lines& b, const Sums& in);
void store_matrix_sync(float* data, const Sums& sums, unsigned stride, layout_t layout);

}  // namespace nvcuda::wmma
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
