#include <mma.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace {

constexpr int kSide = 16;

__half half_of(float value) { return {std::bit_cast<std::uint16_t>(Eigen::half(value))}; }
float float_of(__half value) { return static_cast<float>(std::bit_cast<Eigen::half>(value.bits)); }

std::size_t own_row() { return threadIdx.x % 32 / 2; }
std::size_t own_col(int element) { return threadIdx.x % 2 * kSide / 2 + element; }

void require_alignment(const void* data, std::size_t stride_bytes) {
  if (reinterpret_cast<std::uintptr_t>(data) % 32 != 0 || stride_bytes % 16 != 0) {
    throw std::logic_error("a matrix is not aligned for the tensor cores");
  }
}

/// This file is not instrumented, for speed, but the sanitizers still see a call of memcpy.
std::array<float, kSide> line(const nvcuda::wmma::Lines& lines, std::size_t index) {
  void* (*volatile const copy)(void*, const void*, std::size_t) = std::memcpy;
  std::array<__half, kSide> halves{};
  copy(halves.data(), lines.data + index * lines.stride, sizeof halves);
  std::array<float, kSide> values{};
  std::transform(halves.begin(), halves.end(), values.begin(), float_of);
  return values;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
__half2 __floats2half2_rn(float first, float second) { return {half_of(first), half_of(second)}; }
float __low2float(__half2 pair) { return float_of(pair.x); }
float __high2float(__half2 pair) { return float_of(pair.y); }
// NOLINTEND(bugprone-reserved-identifier)

namespace nvcuda::wmma {

void fill_fragment(Sums& sums, float value) { std::fill_n(sums.x, Sums::num_elements, value); }

void load_matrix_sync(Lines& lines, const __half* data, unsigned stride) {
  require_alignment(data, stride * sizeof(__half));
  lines = {data, stride};
}

void mma_sync(Sums& out, const Lines& a, const Lines& b, const Sums& in) {
  const auto left = line(a, own_row());
  for (int element = 0; element < Sums::num_elements; ++element) {
    const auto right = line(b, own_col(element));
    double sum = in.x[element];
    for (int k = 0; k < kSide; ++k) sum += double{left[k]} * right[k];
    const auto nearest = static_cast<float>(sum);
    out.x[element] = std::abs(nearest) > std::abs(sum) ? std::nextafter(nearest, 0.0F) : nearest;
  }
}

void store_matrix_sync(float* data, const Sums& sums, unsigned stride, layout_t layout) {
  require_alignment(data, stride * sizeof(float));
  for (int element = 0; element < Sums::num_elements; ++element) {
    const std::size_t row = own_row(), col = own_col(element);
    data[layout == mem_row_major ? row * stride + col : col * stride + row] = sums.x[element];
  }
}

}  // namespace nvcuda::wmma
