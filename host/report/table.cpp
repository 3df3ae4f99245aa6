#include "host/report/table.h"

#include <fmt/format.h>

namespace gaussid {

std::string aligned(const std::vector<TextRow>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      line += (i < text_columns ? row[i] + padding : padding + row[i]) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string in_words(const Json& value) {
  if (value.is_string()) return value;
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& [key, part] : value.items()) {
    if (part.is_null() || part == false) continue;
    parts.push_back(value.is_array() ? in_words(part) : part == true ? key : key + ' ' + in_words(part));
  }
  return fmt::format("{}", fmt::join(parts, value.is_object()                          ? ", "
                                            : value.empty() || value[0].is_primitive() ? " "
                                                                                       : "; "));
}

std::string as_lines(const Json& object) {
  std::vector<TextRow> rows;
  for (const auto& [key, value] : object.items()) {
    if (!value.is_null() && !in_words(value).empty()) rows.push_back({key, in_words(value)});
  }
  return aligned(rows, 2);
}

}  // namespace gaussid
