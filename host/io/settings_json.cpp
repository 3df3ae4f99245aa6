#include "host/io/settings_json.h"

#include <fmt/format.h>

#include <set>

#include "host/core/text.h"
#include "host/io/kinds.h"

namespace gaussid {
namespace {

constexpr std::string_view kForeign = "foreign";

template <class Enum>
Enum enum_at(const Json& settings, const char* key) {
  return parse<Enum>(settings.at(key).get<std::string>());
}

}  // namespace

Json to_json(const FeatureKind& kind) {
  Json json;
  if (kind.descriptor) {
    const DescriptorOptions& options = *kind.descriptor;
    json["descriptor"] = name_of(options.descriptor);
    for (const ColorSpace space : std::set(options.colors.begin(), options.colors.end())) {
      json["color"].push_back(name_of(space));
    }
    json["scale_norm"] = name_of(options.scale_norm);
    json["size"] = {options.height, options.width};
    json["patch"] = options.patch;
    json["stride"] = options.stride;
    json["strips"] = options.strips;
    json["epsilon"] = options.epsilon;
    json["mirror"] = options.mirror;
  } else {
    json["descriptor"] = kForeign;
    for (const Block& block : kind.blocks) json["blocks"].push_back(block.length);
  }
  if (!kind.model_id.empty()) json["model"] = kind.model_id;
  return json;
}

FeatureKind feature_kind_from(const Json& settings) {
  FeatureKind kind;
  if (settings.at("descriptor") == kForeign) {
    for (const int length : settings.at("blocks").get<std::vector<int>>()) {
      if (length < 1) throw OptionError("a block is empty");
      kind.blocks.push_back({kind.blocks.empty() ? 0 : length_of(kind.blocks), length});
    }
    if (kind.blocks.empty()) throw OptionError("there are no blocks");
  } else {
    DescriptorOptions options{.descriptor = enum_at<Descriptor>(settings, "descriptor"),
                              .colors = {},
                              .scale_norm = enum_at<ScaleNorm>(settings, "scale_norm"),
                              .height = settings.at("size").at(0),
                              .width = settings.at("size").at(1),
                              .patch = settings.at("patch"),
                              .stride = settings.at("stride"),
                              .strips = settings.at("strips"),
                              .epsilon = settings.at("epsilon"),
                              .mirror = settings.at("mirror")};
    for (const Json& name : settings.at("color")) options.colors.push_back(parse<ColorSpace>(name.get<std::string>()));
    kind = FeatureKind::of(options);
  }
  kind.model_id = settings.value("model", "");
  return kind;
}

Json to_json(const Model& model) {
  Json json = to_json(model.input);
  json["norm"] = name_of(model.normalizer.norm);
  json["per_strip"] = model.normalizer.per_strip;
  json["method"] = name_of(model.method);
  if (model.method == Method::xqda) {
    json["solver"] = name_of(model.xqda.solver);
    json["ridge"] = model.xqda.ridge;
    json["min_ratio"] = model.xqda.min_ratio;
    json["components"] = model.xqda.components ? Json(*model.xqda.components) : Json();
  }
  json["distance"] = name_of(model.distance);
  if (model.hubness.strength > 0) json["hubness"] = model.hubness.strength;
  return json;
}

Model model_from(const Json& settings) {
  Model model;
  model.input = feature_kind_from(settings);
  model.normalizer.norm = enum_at<Norm>(settings, "norm");
  model.normalizer.blocks = model.input.blocks;
  validate(model.normalizer.norm, model.input.blocks);
  model.normalizer.per_strip = settings.at("per_strip");
  model.hubness.strength = settings.value("hubness", 0.0);
  model.method = enum_at<Method>(settings, "method");
  if (model.method == Method::xqda) {
    model.xqda.solver = enum_at<Solver>(settings, "solver");
    model.xqda.ridge = settings.at("ridge");
    model.xqda.min_ratio = settings.at("min_ratio");
    if (!settings.at("components").is_null()) model.xqda.components = settings.at("components").get<int>();
  }
  model.distance = enum_at<Distance>(settings, "distance");
  return model;
}

std::string settings_text(const FeatureKind& kind) { return to_json(kind).dump(); }

void require_same_kind(const FeatureKind& a, const std::string& a_name, const FeatureKind& b,
                       const std::string& b_name) {
  if (a.model_id != b.model_id) {
    const auto holds = [](const FeatureKind& kind) {
      return kind.model_id.empty() ? "descriptors" : "the compact vectors of model " + kind.model_id;
    };
    throw Error(
        fmt::format("{} has {}, but {} has {}; extract both with one model", a_name, holds(a), b_name, holds(b)));
  }
  const Json ours = to_json(a), theirs = to_json(b);
  for (const auto& [key, value] : ours.items()) {
    if (value == theirs.at(key)) continue;
    throw Error(fmt::format("{} has {} {}, but {} has {} {}; both must be made with the same settings", a_name, key,
                            value.dump(), b_name, key, theirs.at(key).dump()));
  }
}

void check_format(const Json& header, const std::string& path, std::string_view format, int newest_version) {
  if (!header.is_object() || header.value("format", "") != format) {
    throw Error(fmt::format("{}: this is not a {}", path, format));
  }
  // safetensors metadata holds only strings.
  const Json& stored = header.at("format_version");
  const std::string version = stored.is_string() ? stored.get<std::string>() : stored.dump();
  const Index number = whole_number(version).value_or(0);
  if (number < 1 || number > newest_version) {
    throw Error(fmt::format("{}: its format version is {}, and this gaussid reads up to {}; upgrade gaussid", path,
                            version, newest_version));
  }
}

}  // namespace gaussid
