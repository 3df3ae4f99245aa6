#include "host/io/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/io/derived_rows.h"

namespace gaussid {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr Index kLongestHeader = 1 << 16;

float from_half(std::uint16_t bits) {
  // Placed in a float's fields, the bits are off by a constant factor, for subnormal numbers too.
  const std::uint32_t sign = (bits & 0x8000U) << 16U, rest = (bits & 0x7fffU) << 13U;
  return (bits & 0x7c00U) == 0x7c00U ? std::bit_cast<float>(sign | rest | 0x7f800000U)
                                     : std::bit_cast<float>(sign | rest) * 0x1p112F;
}

template <class Stored, class Convert>
void convert_all(const char* bytes, std::span<float> out, const Convert& convert) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    Stored value;
    std::memcpy(&value, bytes + i * sizeof value, sizeof value);
    out[i] = static_cast<float>(convert(value));
  }
}

class RowsInFile final : public FeatureRows {
 public:
  RowsInFile(File file, const NpyLayout& layout) : file_(std::move(file)), layout_(layout) {}

  Index rows() const override { return layout_.rows; }
  Index cols() const override { return layout_.cols; }

  void read(std::span<const Index> rows, FloatRows out) const override {
    for (Index first = 0, end = 1; first < out.rows(); first = end++) {
      while (end < out.rows() && rows[end] == rows[end - 1] + 1 && out.stride() == cols()) ++end;
      read_values(rows[first] * cols(), {&out(first, 0), static_cast<std::size_t>((end - first) * cols())});
    }
  }

 private:
  void read_values(Index first, std::span<float> out) const {
    const Index size = layout_.value_bytes, bytes = size * std::ssize(out);
    std::vector<char> buffer(size == 4 ? 0 : bytes);
    char* const raw = size == 4 ? reinterpret_cast<char*>(out.data()) : buffer.data();
    file_.read(layout_.data_offset + first * size, raw, bytes);
    for (Index at = 0; layout_.big_endian && at < bytes; at += size) std::reverse(raw + at, raw + at + size);
    if (size == 2) convert_all<std::uint16_t>(raw, out, from_half);
    if (size == 8) convert_all<double>(raw, out, std::identity{});
  }

  File file_;
  NpyLayout layout_;
};

/// What follows `'key':` in the header's Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw Error(fmt::format("its .npy header has no {}", key));
  return trimmed(header.substr(colon + 1));
}

std::vector<Index> parse_shape(std::string_view text) {
  std::vector<Index> shape;
  while (text.starts_with('(') || text.starts_with(',')) {
    text = trimmed(text.substr(1));
    if (const std::optional<Index> size = take_number(text)) shape.push_back(*size);
    if (text.starts_with('L')) text.remove_prefix(1);
  }
  if (!text.starts_with(')')) throw Error("its .npy header has a malformed shape");
  return shape;
}

}  // namespace

std::string npy_header(Index rows, Index cols) {
  std::string header = fmt::format("{}\x01{}{}{}{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}",
                                   kMagic, '\0', static_cast<char>(kNpyHeaderBytes - 10), '\0', rows, cols);
  header.resize(kNpyHeaderBytes - 1, ' ');
  return header + '\n';
}

NpyLayout parse_npy_header(std::string_view start) {
  if (!start.starts_with(kMagic) || start.size() < 12) throw Error("this is not a NumPy .npy file");
  const Index prefix = start[6] == 1 ? 10 : 12;
  std::uint32_t length = 0;
  std::memcpy(&length, &start[8], prefix - 8);
  if (prefix + length > std::ssize(start)) throw Error("its .npy header ends early");
  const std::string_view header = start.substr(prefix, length);

  const std::string_view type = value_of(header, "descr").substr(0, 5);
  if (type.size() < 5 || type[2] != 'f' || type[4] != type[0] || type.find_first_of("248") != 3) {
    throw Error(fmt::format("its values are of type {}, not float16, float32 or float64", type));
  }
  const std::vector<Index> shape = parse_shape(value_of(header, "shape"));
  // A pooled network output of shape (n, d, 1, 1) is as good as (n, d).
  if (shape.size() < 2 || std::any_of(shape.begin() + 2, shape.end(), [](Index size) { return size != 1; })) {
    throw Error(fmt::format("it has {}, but features are a matrix with a row per image",
                            counted(std::ssize(shape), "axis", "axes")));
  }
  constexpr Index kLargestSide = (Index{1} << 31) - 1;
  if (std::min(shape[0], shape[1]) < 1 || shape[0] > kLargestSide || shape[1] > kLargestSide / 128) {
    throw Error(fmt::format("its shape, {} x {}, is empty or too large", shape[0], shape[1]));
  }
  return {shape[0],      shape[1],       prefix + length,
          type[3] - '0', type[1] == '>', value_of(header, "fortran_order").starts_with("True")};
}

Matrix<float> read_npy(const std::string& path) {
  const auto rows = open_npy(path);
  Matrix<float> matrix(rows->rows(), rows->cols());
  rows->read(indices(matrix.rows()), matrix);
  return matrix;
}

std::shared_ptr<const FeatureRows> rows_in_file(File file, const NpyLayout& layout) {
  if (!layout.column_major) return std::make_shared<RowsInFile>(std::move(file), layout);
  NpyLayout columns = layout;
  std::swap(columns.rows, columns.cols);
  return transposed(RowsInFile(std::move(file), columns));
}

std::shared_ptr<const FeatureRows> open_npy(const std::string& path) {
  File file = File::open(path);
  std::string start(kLongestHeader, '\0');
  start.resize(file.read_some(0, start.data(), kLongestHeader));
  NpyLayout layout;
  try {
    layout = parse_npy_header(start);
  } catch (const Error& failure) {
    throw Error(fmt::format("{}: {}", path, failure.what()));
  }
  if (file.size() < layout.data_offset + layout.rows * layout.cols * layout.value_bytes) {
    throw Error(fmt::format("{}: the file ends before its {} x {} values do", path, layout.rows, layout.cols));
  }
  return rows_in_file(std::move(file), layout);
}

}  // namespace gaussid
