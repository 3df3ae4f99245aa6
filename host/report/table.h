#pragma once

#include <string>
#include <vector>

#include "host/io/settings_json.h"

namespace gaussid {

using TextRow = std::vector<std::string>;

/// Aligned columns: the first `text_columns` to the left, the rest to the right.
std::string aligned(const std::vector<TextRow>& rows, std::size_t text_columns);

/// A JSON value in plain words.
std::string in_words(const Json& value);

/// An object's entries, one on each line.
std::string as_lines(const Json& object);

}  // namespace gaussid
