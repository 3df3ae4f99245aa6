#pragma once

// What the reader and the writer of feature folders agree on.

#include <fmt/core.h>

#include "host/io/file.h"

namespace gaussid::feature_format {

inline constexpr std::string_view kName = "gaussid feature folder";
// Only folders with boxes are of version 2: a reader of version 1 would take their rows for whole frames.
inline constexpr int kVersionWithoutBoxes = 1, kVersion = 2;

inline constexpr const char* kFeatures = "features.npy";
inline constexpr const char* kImages = "images.csv";
inline constexpr const char* kSkipped = "skipped.csv";
inline constexpr const char* kMeta = "meta.json";

inline std::uint64_t row_checksum(std::span<const float> row) { return checksum(row.data(), row.size_bytes()); }

/// Covers the values and each row's name, but not the labels, which users may correct.
class FolderChecksum {
 public:
  void add(std::uint64_t row, std::string_view name) { sum_ = checksum(name, sum_ + row); }
  std::string text() const { return fmt::format("{:016x}", sum_); }

 private:
  std::uint64_t sum_ = 0;
};

/// meta.json spells a split as one of these for each row: its Role bits.
inline constexpr std::string_view kRoleDigits = "0123456789abcdef";

}  // namespace gaussid::feature_format
