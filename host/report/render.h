#pragma once

#include "host/io/settings_json.h"

namespace gaussid {

/// Fills a Mustache template. `{{name}}` escapes markup, so users' text stays text. Null and false skip a section.
std::string render(std::string_view form, const Json& values);

/// Valid UTF-8 without control characters, as XML needs it.
std::string printable(const std::string& text);

}  // namespace gaussid
