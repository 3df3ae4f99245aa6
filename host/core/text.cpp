#include "host/core/text.h"

#include <fmt/format.h>

#include <charconv>

#include "gaussid/error.h"
#include "gaussid/names.h"

namespace gaussid {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Removes the digits at the start of `text` and returns them without leading zeros.
std::string_view take_digits(std::string_view& text) {
  std::size_t start = 0, end = 0;
  while (end < text.size() && is_digit(text[end])) ++end;
  while (start < end && text[start] == '0') ++start;
  const std::string_view digits = text.substr(start, end - start);
  text.remove_prefix(end);
  return digits;
}

}  // namespace

bool natural_less(std::string_view a, std::string_view b) {
  const auto rank = [](char c) { return c == '/' ? -1 : static_cast<unsigned char>(c); };
  std::string_view left = a, right = b;
  while (!left.empty() && !right.empty()) {
    if (is_digit(left[0]) && is_digit(right[0])) {
      const std::string_view x = take_digits(left), y = take_digits(right);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (left[0] != right[0]) {
      return rank(left[0]) < rank(right[0]);
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.size() != right.size() ? left.empty() : a < b;
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::optional<Index> take_number(std::string_view& text) {
  Index value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

std::optional<Index> whole_number(std::string_view text) {
  const std::optional<Index> value = take_number(text);
  return text.empty() ? value : std::nullopt;
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string counted(Index count, std::string_view one, std::string_view many) {
  return count == 1 || many.empty() ? fmt::format("{} {}{}", count, one, count == 1 ? "" : "s")
                                    : fmt::format("{} {}", count, many);
}

std::size_t detail::find_name(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), lowercase(trimmed(name)));
  if (found == names.end()) throw OptionError(fmt::format("'{}' is not one of {}", name, fmt::join(names, ", ")));
  return found - names.begin();
}

}  // namespace gaussid
