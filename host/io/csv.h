#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "gaussid/matrix.h"

namespace gaussid {

using CsvRow = std::vector<std::string>;

/// Reads a UTF-8 table as spreadsheets save it. The header is the first row that, split at commas, semicolons or tabs,
/// has one of `key_columns`; it reaches `on_header` in lower case. Rows come with their number in the file, padded to
/// the header's length; empty ones are passed over.
void read_csv(const std::string& path, std::span<const std::string_view> key_columns,
              const std::function<void(const CsvRow&)>& on_header, const std::function<void(CsvRow&, Index)>& on_row);

/// Appends a row. A cell that a spreadsheet would run as a formula gets a leading apostrophe, which read_csv removes.
void append_csv_row(std::string& text, std::span<const std::string_view> cells);

inline void append_csv_row(std::string& text, std::initializer_list<std::string_view> cells) {
  append_csv_row(text, std::span(cells.begin(), cells.size()));
}

}  // namespace gaussid
