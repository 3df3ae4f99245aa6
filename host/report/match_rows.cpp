#include "host/report/match_rows.h"

#include <fmt/core.h>

#include <map>

#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/image/codecs.h"
#include "host/image/stretch.h"
#include "host/io/boxes.h"

namespace gaussid {
namespace {

std::string base64(std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - first);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < count; ++i) bits |= std::uint32_t{bytes[first + i]} << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) text += i <= count ? kDigits[(bits >> (18 - 6 * i)) % 64] : '=';
  }
  return text;
}

/// A thermal camera uses few of its 16 bits' levels, which would all show as one gray.
void stretch_fine_levels(Image& image) {
  if (image.fine_gray.empty()) return;
  const FloatRows levels(image.fine_gray.data(), image.height, image.width);
  stretch(levels);
  image = gray_image(levels);
}

/// A small JPEG file in base 64, or null.
Json thumbnail(const std::shared_ptr<const ImageSource>& source, const Sample& sample) {
  constexpr double kLongestSide = 96, kMostPixels = 96 * 64;
  if (!source || sample.path.empty()) return {};
  try {
    Image image = Dataset{.samples = {sample}, .images = source}.image(0);
    stretch_fine_levels(image);
    const double height = image.height, width = image.width;
    const double factor = std::min(kLongestSide / std::max(height, width), std::sqrt(kMostPixels / (height * width)));
    const auto scaled = [&](double side) { return std::max(1, static_cast<int>(std::lround(side * factor))); };
    return base64(encode_jpeg(resize(std::move(image), scaled(height), scaled(width))));
  } catch (const ImageError&) {
    return {};
  }
}

class Thumbnails {
 public:
  explicit Thumbnails(std::shared_ptr<const ImageSource> source) : source_(std::move(source)) {}

  /// Fills `tile["picture"]` at finish(), which reads each image once, and a frame's boxes one after another.
  void request(const Sample& sample, Json& tile) {
    Request& request = requests_[row_name(sample)];
    request.sample = &sample;
    request.tiles.push_back(&tile);
  }

  void finish() {
    std::vector<const Request*> all;
    all.reserve(requests_.size());
    for (const auto& [name, request] : requests_) all.push_back(&request);
    parallel_for(std::ssize(all), [&](Index i) {
      const Json picture = thumbnail(source_, *all[i]->sample);
      for (Json* tile : all[i]->tiles) (*tile)["picture"] = picture;
    });
  }

 private:
  struct Request {
    const Sample* sample = nullptr;
    std::vector<Json*> tiles;
  };

  std::shared_ptr<const ImageSource> source_;
  std::map<std::string, Request> requests_;
};

Json tile_json(const Sample& sample) {
  const std::string name = row_name(sample);
  return {{"path", name},
          {"file", name.substr(name.rfind('/') + 1)},
          {"identity", sample.identity.empty() ? "–" : sample.identity},
          {"camera", sample.camera.empty() ? Json() : Json(sample.camera)}};
}

Json row_json(const MatchRow& row) {
  Json json{{"query", tile_json(row.query)}, {"verdict", row.verdict}, {"matches", Json::array()}};
  for (const Tile& match : row.matches) {
    json["matches"]
        .emplace_back(tile_json(match.sample))
        .update({{"distance", fmt::format("{:.4g}", match.distance)},
                 {"right", match.right == true},
                 {"wrong", match.right == false}});
  }
  return json;
}

}  // namespace

Json rows_json(const MatchRows& rows, Index most_rows) {
  const Index count = std::ssize(rows.badness), each = count <= most_rows ? count : std::max<Index>(most_rows / 2, 1);
  std::vector<Index> worst = indices(count);
  std::stable_sort(worst.begin(), worst.end(), [&](Index a, Index b) { return rows.badness[a] > rows.badness[b]; });
  std::map<Index, Json> roles;
  for (const Index query : spread_indices(count, each)) roles[query]["spaced"] = true;
  for (Index place = 0; place < each; ++place) roles[worst[place]]["worst"] = place + 1;

  Json shown = Json::array();
  std::vector<MatchRow> kept;
  for (const auto& [query, role] : roles) shown.emplace_back(row_json(kept.emplace_back(rows.row(query)))).update(role);
  Thumbnails queries(rows.query_images), gallery(rows.gallery_images);
  for (std::size_t r = 0; r < kept.size(); ++r) {
    queries.request(kept[r].query, shown[r]["query"]);
    for (std::size_t m = 0; m < kept[r].matches.size(); ++m)
      gallery.request(kept[r].matches[m].sample, shown[r]["matches"][m]);
  }
  queries.finish();
  gallery.finish();
  return {
      {"rows", std::move(shown)},
      {"selection", each == count ? Json()
                                  : Json(fmt::format("Of {} queries, {} evenly spaced ones are shown, or the {} worst.",
                                                     count, each, each))}};
}

}  // namespace gaussid
