#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace gaussid {

// Every option enum has an overload `names_of(Enum)` that lists its spellings in the order of its values.

namespace detail {
std::size_t find_name(std::span<const std::string_view> names, std::string_view name);
}

template <class Enum>
std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

/// Throws OptionError, with the valid spellings, for an unknown name.
template <class Enum>
Enum parse(std::string_view name) {
  return static_cast<Enum>(detail::find_name(names_of(Enum{}), name));
}

}  // namespace gaussid
