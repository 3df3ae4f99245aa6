#include "host/io/listed_splits.h"

#include <fmt/core.h>

#include "host/core/text.h"
#include "host/io/boxes.h"
#include "host/io/manifest.h"
#include "host/io/settings_json.h"
#include "host/io/text_file.h"

namespace gaussid {
namespace {

constexpr const char* kForm = R"(a splits file is a JSON list of {"train", "query", "gallery"})";

std::string label_from(const Json& value) {
  if (value.is_string()) return std::string(trimmed(value.get_ref<const std::string&>()));
  if (value.is_null()) return {};
  return value.is_number_integer() ? value.dump() : fmt::format("{}", value.get<double>());
}

bool is_well_formed(const Json& entry) {
  const auto is_label = [](const Json& value) { return value.is_string() || value.is_number() || value.is_null(); };
  const auto is_box = [](const Json& box) {
    return box.size() == 4 && std::all_of(box.begin(), box.end(), [](const Json& side) { return side.is_number(); });
  };
  return entry.is_array() && entry.size() >= 2 && entry[0].is_string() && is_label(entry[1]) &&
         (entry.size() < 3 || is_label(entry[2])) && (entry.size() < 4 || !entry[3].is_array() || is_box(entry[3]));
}

ListedImage image_in(const Json& entry) {
  if (!is_well_formed(entry)) {
    constexpr std::size_t kLongestQuote = 200;
    throw Error(fmt::format("{} is not [path, identity, camera], with or without [x, y, w, h] after the camera",
                            entry.dump().substr(0, kLongestQuote)));
  }
  ListedImage image{entry[0], label_from(entry[1]), entry.size() > 2 ? label_from(entry[2]) : ""};
  refuse_missing_marks({image.name, image.identity, image.camera}, "write null");
  if (entry.size() > 3 && entry[3].is_array()) {
    const Json& box = entry[3];
    image.name = row_name(image.name, rounded_box(box[0], box[1], box[2], box[3]));
  }
  return image;
}

std::vector<ListedImage> part_of(const Json& split, const char* name, const std::string& where) {
  const Json* list = nullptr;
  for (const auto& item : split.items()) {
    if (lowercase(trimmed(item.key())) != name) continue;
    if (list != nullptr) throw Error(fmt::format(R"({} has "{}" twice)", where, name));
    list = &item.value();
  }
  if (list == nullptr) throw Error(fmt::format(R"({} has no "{}"; {})", where, name, kForm));
  std::vector<ListedImage> images;
  Index number = 0;
  for (const Json& entry : *list) {
    ++number;
    try {
      if (!entry.empty()) images.push_back(image_in(entry));
    } catch (const Error& failure) {
      throw Error(fmt::format("{}, {} entry {}: {}", where, name, number, failure.what()));
    }
  }
  return images;
}

std::string with_slashes(std::string path) {
  std::replace(path.begin(), path.end(), '\\', '/');
  return path;
}

template <class Visit>
void for_each_name(std::vector<ListedSplit>& splits, const Visit& visit) {
  for (ListedSplit& split : splits) {
    for (std::vector<ListedImage>& part : split) {
      for (ListedImage& image : part) visit(image.name);
    }
  }
}

}  // namespace

std::vector<ListedSplit> read_splits(const std::string& file) {
  const std::string text = read_text(file);
  if (trimmed(text).find_first_of("[{/") != 0) {
    throw Error(fmt::format("{}: it {}; {}. A CSV list with a split column is the input itself, without --splits", file,
                            trimmed(text).empty() ? "is empty" : "does not start as JSON does", kForm));
  }
  Json json = reading_json(file, [&] { return Json::parse(text, nullptr, true, /*ignore_comments=*/true); });
  if (json.is_object()) json = Json::array({std::move(json)});
  std::vector<ListedSplit> splits;
  for (const Json& listed : json) {
    ListedSplit& split = splits.emplace_back();
    const std::string where = fmt::format("{}: split {}", file, splits.size());
    std::transform(kSplitParts.begin(), kSplitParts.end(), split.begin(),
                   [&](const char* name) { return part_of(listed, name, where); });
    if (split[1].empty() || split[2].empty()) throw Error(where + " has no queries, or no gallery");
  }
  if (splits.empty()) throw Error(fmt::format("{}: it has no splits; {}", file, kForm));
  return splits;
}

std::string take_off_root(std::vector<ListedSplit>& splits, const std::function<bool(const std::string&)>& is_found) {
  const std::string first = with_slashes(splits.front()[1].front().name);
  if (!first.starts_with('/') && first.find(":/") != 1) return {};
  std::size_t shared = first.size();
  for_each_name(splits, [&](const std::string& name) {
    const std::string other = with_slashes(name.substr(0, shared));
    shared = std::mismatch(other.begin(), other.end(), first.begin()).first - other.begin();
  });
  for (std::size_t slash = first.find('/'); slash < shared; slash = first.find('/', slash + 1)) {
    if (first[slash + 1] == '/' || !is_found(first.substr(slash + 1))) continue;
    for_each_name(splits, [&](std::string& name) { name.erase(0, slash + 1); });
    return first.substr(0, slash + 1);
  }
  return {};
}

}  // namespace gaussid
