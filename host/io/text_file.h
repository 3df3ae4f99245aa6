#pragma once

#include <functional>
#include <string>

#include "gaussid/matrix.h"

namespace gaussid {

/// A file that people write, without its byte-order mark. Throws Error if it is UTF-16, or no text at all.
std::string read_text(const std::string& path);

/// Calls visit(line, its number) for the lines that hold more than separators or a # comment, however they end.
void for_each_line(std::string_view text, const std::function<void(std::string_view, Index)>& visit);

}  // namespace gaussid
