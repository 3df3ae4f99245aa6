#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gaussid/matrix.h"

namespace gaussid {

/// Runs of digits compare as numbers, so "2" comes before "10", and a folder's files stay together.
bool natural_less(std::string_view a, std::string_view b);

std::string lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);

/// The value, if all of the text is a whole number.
std::optional<Index> whole_number(std::string_view text);

/// Removes the whole number at the start of `text` and returns it.
std::optional<Index> take_number(std::string_view& text);

/// The last component of a path.
std::string_view file_name(std::string_view path);

/// "1 image", "2 images".
std::string counted(Index count, std::string_view one, std::string_view many = {});

}  // namespace gaussid
