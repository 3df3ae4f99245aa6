#pragma once

// Settings as stored files and results spell them: the names of the command line's options.

#include <nlohmann/json.hpp>

#include "gaussid/error.h"
#include "gaussid/model.h"

namespace gaussid {

using Json = nlohmann::ordered_json;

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
