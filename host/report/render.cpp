#include "host/report/render.h"

#include <fmt/core.h>

#include <kainjow/mustache.hpp>

namespace gaussid {
namespace {

using kainjow::mustache::data;

data data_of(const Json& value) {
  if (value.is_string()) return printable(value);
  if (value.is_number()) return fmt::format("{:g}", value.get<double>());
  if (!value.is_structured()) return value == true;
  data parts(value.is_array() ? data::type::list : data::type::object);
  for (const auto& [key, part] : value.items()) {
    value.is_array() ? parts.push_back(data_of(part)) : parts.set(key, data_of(part));
  }
  return parts;
}

}  // namespace

std::string render(std::string_view form, const Json& values) {
  kainjow::mustache::mustache parsed{std::string(form)};
  if (!parsed.is_valid()) throw std::logic_error(parsed.error_message());
  return parsed.render(data_of(values));
}

std::string printable(const std::string& text) {
  const bool ascii = std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; });
  std::string valid = ascii ? text : Json::parse(to_text(text)).get<std::string>();
  std::replace_if(
      valid.begin(), valid.end(), [](unsigned char c) { return c < ' ' && c != '\n'; }, ' ');
  return valid;
}

}  // namespace gaussid
