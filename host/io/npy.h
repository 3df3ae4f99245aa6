#pragma once

#include <memory>

#include "gaussid/features.h"
#include "host/io/file.h"

namespace gaussid {

/// Of the headers that gaussid writes, whatever the shape, so that rows can be written before their number is known.
inline constexpr Index kNpyHeaderBytes = 128;

std::string npy_header(Index rows, Index cols);

struct NpyLayout {
  Index rows = 0, cols = 0;
  Index data_offset = 0;
  int value_bytes = 4;
  bool big_endian = false, column_major = false;
};

/// From a file's first bytes. Throws Error with the cause.
NpyLayout parse_npy_header(std::string_view start);

/// A matrix of float16, float32 or float64, read on demand.
std::shared_ptr<const FeatureRows> open_npy(const std::string& path);

Matrix<float> read_npy(const std::string& path);

std::shared_ptr<const FeatureRows> rows_in_file(File file, const NpyLayout& layout);

}  // namespace gaussid
