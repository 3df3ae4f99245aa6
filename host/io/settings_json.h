#pragma once

// Settings as stored files and results spell them: the names of the command line's options.

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "gaussid/error.h"
#include "gaussid/model.h"

namespace gaussid {

template <class T, class = void>
struct JsonConversion : nlohmann::adl_serializer<T> {};

/// The library's own casts any number, so that 5.7 and 2³² + 5 are both 5.
template <class T>
struct JsonConversion<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>>
    : nlohmann::adl_serializer<T> {
  template <class Value>
  static void from_json(const Value& json, T& out) {
    // A long double holds every 64-bit integer.
    const auto number = json.template get<long double>();
    if (!(number >= std::numeric_limits<T>::min() && number <= std::numeric_limits<T>::max() &&
          number == std::floor(number))) {
      throw Value::out_of_range::create(406, json.dump() + " is not a whole number, or is too large", &json);
    }
    out = static_cast<T>(number);
  }
};

using Json = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool, std::int64_t, std::uint64_t,
                                  double, std::allocator, JsonConversion>;

Json to_json(const FeatureKind& kind);
FeatureKind feature_kind_from(const Json& settings);

/// The kind's settings, then the model's own.
Json to_json(const Model& model);

/// A model without its arrays.
Model model_from(const Json& settings);

/// File names need not be UTF-8; JSON must.
inline std::string to_text(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// Throws Error unless the stored thing is of that format, in a version that this release reads.
void check_format(const Json& header, const std::string& path, std::string_view format, int newest_version);

/// Runs `read`, and reports JSON of the wrong structure, or invalid settings in it, as a fault of the file.
template <class Read>
auto reading_json(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const Json::exception& failure) {
    const std::string_view what = failure.what();
    throw Error(path + ": malformed contents: " + std::string(what.substr(what.find(']') + 2)));
  } catch (const OptionError& failure) {
    throw Error(path + ": invalid settings: " + failure.what());
  }
}

}  // namespace gaussid
