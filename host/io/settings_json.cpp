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

void add_gaussian_settings(const DescriptorOptions& options, Json& json) {
  for (const ColorSpace space : std::set(options.colors.begin(), options.colors.end())) {
    json["color"].push_back(name_of(space));
  }
  json["scale_norm"] = name_of(options.scale_norm);
  json["size"] = {options.height, options.width};
  json["patch"] = options.patch;
  json["stride"] = options.stride;
  json["strips"] = options.strips;
  json["epsilon"] = options.epsilon;
}

void add_face_settings(const DescriptorOptions& options, Json& json) {
  json["size"] = {options.height, options.width};
  for_each_face_option(options, [&](Descriptor owner, const std::string& name, auto field, const char*) {
    if (owner == options.descriptor) json[name] = field;
  });
}

DescriptorOptions descriptor_from(const Json& settings) {
  DescriptorOptions options{.descriptor = enum_at<Descriptor>(settings, "descriptor"),
                            .height = settings.at("size").at(0),
                            .width = settings.at("size").at(1),
                            .mirror = settings.at("mirror"),
                            .crop = settings.value("crop", false)};
  for_each_face_option(options, [&](Descriptor owner, const std::string& name, auto& field, const char*) {
    if (owner == options.descriptor) settings.at(name).get_to(field);
  });
  if (is_face_descriptor(options.descriptor)) return options;
  options.colors.clear();
  for (const Json& name : settings.at("color")) options.colors.push_back(parse<ColorSpace>(name.get<std::string>()));
  options.scale_norm = enum_at<ScaleNorm>(settings, "scale_norm");
  options.patch = settings.at("patch");
  options.stride = settings.at("stride");
  options.strips = settings.at("strips");
  options.epsilon = settings.at("epsilon");
  return options;
}

}  // namespace

// A model's id is a checksum of these settings. A new key appears only where it is in use, or released ids would
// change.
Json to_json(const FeatureKind& kind) {
  Json json;
  if (kind.descriptor) {
    const DescriptorOptions& options = *kind.descriptor;
    json["descriptor"] = name_of(options.descriptor);
    is_face_descriptor(options.descriptor) ? add_face_settings(options, json) : add_gaussian_settings(options, json);
    json["mirror"] = options.mirror;
    if (options.crop) json["crop"] = true;
  } else {
    json["descriptor"] = kForeign;
    for (const Block& block : kind.blocks) json["blocks"].push_back(block.length);
  }
  if (!kind.model_id.empty()) json["model"] = kind.model_id;
  if (kind.needs_model) json["needs_model"] = true;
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
    kind = FeatureKind::of(descriptor_from(settings));
  }
  kind.model_id = settings.value("model", "");
  kind.needs_model = settings.value("needs_model", false);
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
  } else if (has_projection(model.method)) {
    const auto [count, share] = model.components;
    json["components"] = count ? Json(*count) : share ? Json(*share) : Json();
  }
  if (model.method == Method::fisher) json["textbook"] = model.fisher.textbook;
  if (model.method == Method::fisher && !model.fisher.textbook) json["shrinkage"] = model.fisher.shrinkage;
  if (model.method == Method::prototypes) json["prototypes"] = model.prototypes.per_identity;
  if (model.method == Method::ica || model.method == Method::prototypes) json["seed"] = model.seed;
  json["distance"] = name_of(model.distance);
  if (model.hubness.strength > 0) json["hubness"] = model.hubness.strength;
  return json;
}

Model model_from(const Json& settings) {
  Recipe recipe{.norm = enum_at<Norm>(settings, "norm"),
                .method = enum_at<Method>(settings, "method"),
                .distance = enum_at<Distance>(settings, "distance"),
                .per_strip = settings.at("per_strip"),
                .hubness = settings.value("hubness", 0.0),
                .fisher = {settings.value("shrinkage", FisherOptions{}.shrinkage), settings.value("textbook", false)},
                .prototypes = settings.value("prototypes", Recipe{}.prototypes),
                .seed = settings.value("seed", std::uint64_t{0})};
  const Json components = settings.value("components", Json());
  if (components.is_number_float()) recipe.components.share = components.get<double>();
  if (components.is_number_integer()) recipe.components.count = components.get<int>();
  if (recipe.method == Method::xqda) {
    recipe.xqda.solver = enum_at<Solver>(settings, "solver");
    recipe.xqda.ridge = settings.at("ridge");
    recipe.xqda.min_ratio = settings.at("min_ratio");
  }
  return untrained_model(recipe, feature_kind_from(settings));
}

std::string settings_text(const Model& model) { return to_json(model).dump(); }

void require_descriptor(const FeatureKind& kind, const std::string& name, DescriptorOptions asked) {
  if (!asked.has_size()) {
    // Any size will do where the descriptors differ already.
    const bool comparable = kind.descriptor && kind.descriptor->descriptor == asked.descriptor;
    asked.height = comparable ? kind.descriptor->height : kMaxSide;
    asked.width = comparable ? kind.descriptor->width : kMaxSide;
  }
  require_same_kind(kind, name, FeatureKind::of(asked), "the command");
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
  Json both = ours;
  both.update(theirs);
  for (const auto& [key, value] : both.items()) {
    const Json own = ours.value(key, Json(false)), other = theirs.value(key, Json(false));
    if (own == other) continue;
    throw Error(fmt::format("{} has {} {}, but {} has {} {}; both must be made with the same settings", a_name, key,
                            own.dump(), b_name, key, other.dump()));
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
