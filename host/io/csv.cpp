#include "host/io/csv.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/io/text_file.h"

namespace gaussid {
namespace {

constexpr Index kHeaderSearchRows = 50;

/// Leading apostrophes do not count, so that guarding a cell and unguarding it are exact inverses.
bool looks_like_formula(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of('\''), cell.size()));
  return cell.find_first_of("=+-@\t\r") == 0 && !whole_number(cell);
}

/// Calls on_row(cells, number) until it returns false. Returns the row in which the quoting is broken, or 0.
Index parse(std::string_view text, char delimiter, const std::function<bool(CsvRow&, Index)>& on_row) {
  struct State {
    CsvRow cells;
    std::vector<std::pair<CsvRow, Index>> finished;
    Index rows = 0;
    int last_end = 0;
  } state;
  const auto end_cell = [](void* data, std::size_t size, void* context) {
    const std::string_view cell(static_cast<const char*>(data), size);
    static_cast<State*>(context)->cells.emplace_back(
        cell.substr(cell.starts_with('\'') && looks_like_formula(cell) ? 1 : 0));
  };
  const auto end_row = [](int end, void* context) {
    State& s = *static_cast<State*>(context);
    const bool second_half_of_crlf = end == '\n' && s.last_end == '\r' && s.cells.empty();
    s.last_end = end;
    if (second_half_of_crlf) return;
    s.finished.emplace_back(std::exchange(s.cells, {}), ++s.rows);
    s.cells.reserve(s.finished.back().first.size());
  };
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, delimiter);
  csv_set_space_func(&parser, [](unsigned char c) { return c == ' ' ? 1 : 0; });
  for (bool more = true; more;) {
    const std::string_view piece = text.substr(0, 1 << 10);  // Small, since a header's search stops early.
    text.remove_prefix(piece.size());
    more = !piece.empty();
    // Strict only at the end: a stray quote within a cell is harmless, and one left open has swallowed rows.
    if (!more) csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const bool broken = more ? csv_parse(&parser, piece.data(), piece.size(), end_cell, end_row, &state) != piece.size()
                             : csv_fini(&parser, end_cell, end_row, &state) != 0;
    for (auto& [cells, number] : state.finished) {
      if (!on_row(cells, number)) return 0;
    }
    state.finished.clear();
    if (broken) return state.rows + 1;
  }
  return 0;
}

struct Header {
  CsvRow names;
  Index row = 0;
  char delimiter = ',';
};

Header find_header(std::string_view text, std::span<const std::string_view> key_columns) {
  Header best;
  for (const char delimiter : {',', ';', '\t'}) {
    parse(text, delimiter, [&](CsvRow& cells, Index row) {
      for (std::string& cell : cells) cell = lowercase(trimmed(cell));
      if (std::find_first_of(cells.begin(), cells.end(), key_columns.begin(), key_columns.end()) == cells.end()) {
        return row < kHeaderSearchRows;
      }
      if (cells.size() > best.names.size()) best = {cells, row, delimiter};
      return false;
    });
  }
  return best;
}

}  // namespace

void read_csv(const std::string& path, std::span<const std::string_view> key_columns,
              const std::function<void(const CsvRow&)>& on_header, const std::function<void(CsvRow&, Index)>& on_row) {
  const std::string text = read_text(path);
  const Header header = find_header(text, key_columns);
  if (header.names.empty()) {
    throw Error(fmt::format("{}: no header row has a column named {}", path, fmt::join(key_columns, " or ")));
  }
  on_header(header.names);
  const auto blank = [](const std::string& cell) { return trimmed(cell).empty(); };
  const Index broken = parse(text, header.delimiter, [&](CsvRow& cells, Index row) {
    if (row <= header.row || std::all_of(cells.begin(), cells.end(), blank)) return true;
    if (cells.size() > header.names.size() &&
        !std::all_of(cells.begin() + std::ssize(header.names), cells.end(), blank)) {
      throw Error(fmt::format("{}, row {}: more cells than the header has; put quotes around a cell that holds '{}'",
                              path, row, header.delimiter));
    }
    cells.resize(header.names.size());
    on_row(cells, row);
    return true;
  });
  if (broken != 0) throw Error(fmt::format("{}, row {}: a quote is never closed", path, broken));
}

void append_csv_row(std::string& text, std::span<const std::string_view> cells) {
  for (const std::string_view& plain : cells) {
    if (&plain != cells.data()) text += ',';
    const std::string cell = (looks_like_formula(plain) ? "'" : "") + std::string(plain);
    if (cell.find_first_of(",;\t\"\r\n") == std::string::npos && trimmed(cell) == cell) {
      text += cell;
      continue;
    }
    std::string quoted(2 * cell.size() + 2, '\0');
    quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
    text += quoted;
  }
  text += '\n';
}

}  // namespace gaussid
