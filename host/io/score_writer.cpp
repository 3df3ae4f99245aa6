#include "host/io/score_writer.h"

#include "host/io/manifest.h"
#include "host/io/npy.h"
#include "host/io/score_format.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

namespace format = score_format;

/// The files of the scores that a meta.json describes, with that file. None if it is missing or damaged.
std::vector<fs::path> files_listed_by(const fs::path& meta_file) {
  constexpr Index kMostSplits = 100'000;
  const Json meta = fs::exists(meta_file) ? Json::parse(read_file(meta_file), nullptr, false) : Json();
  if (!meta.contains("splits") || !meta["splits"].is_number_integer() || meta["splits"] > kMostSplits) return {};
  const Index splits = meta["splits"];
  std::vector<fs::path> files;
  for (Index split = 0; split < splits; ++split) {
    for (const char* name : {format::kDistances, format::kQueries, format::kGallery, format::kMeta}) {
      files.push_back(format::split_folder(split, splits) / name);
    }
  }
  if (splits > 1) files.emplace_back(format::kMeta);
  return files;
}

/// Removes the earlier scores' files that no new one replaces.
void make_way(const fs::path& folder, const fs::path& committed) {
  const std::vector<fs::path> fresh = files_listed_by(committed / format::kMeta);
  for (const fs::path& name : fresh.empty() ? fresh : files_listed_by(folder / format::kMeta)) {
    if (std::count(fresh.begin(), fresh.end(), name) > 0) continue;
    fs::remove(folder / name);
    std::error_code not_empty;
    if (name.has_parent_path()) fs::remove(folder / name.parent_path(), not_empty);
  }
}

void check_destination(const std::string& folder) {
  if (format::has_own_meta(folder)) {
    const std::string meta_file = kScoreDraft.current_file(folder, format::kMeta);
    const Json meta = Json::parse(read_file(meta_file), nullptr, false);
    if (meta.is_discarded()) return;
    return reading_json(meta_file, [&] { check_format(meta, folder, format::kName, format::kVersion); });
  }
  if (is_unused(folder, kScoreDraft)) return;
  throw Error(
      folder +
      ": it holds something other than scores that gaussid saved, and is left alone; name a new or empty folder");
}

void save_labels(const fs::path& file, std::span<const Sample> samples) {
  std::string text;
  write_labels(samples, [&](std::string_view line) { text += line; });
  replace_file(file, text);
}

}  // namespace

ScoreWriter::ScoreWriter(const fs::path& folder, Index splits)
    : draft_(folder, {kScoreDraft, make_way}, [&] { check_destination(folder); }), splits_(splits) {}

std::shared_ptr<const FeatureRows> ScoreWriter::add(const Distances& distances, const ScoreMatrix& labels) {
  const fs::path folder = draft_.path() / format::split_folder(std::ssize(written_), splits_);
  std::vector<std::uint64_t> checksums(distances.queries());
  replace_file(folder / format::kDistances, [&](const File& file) {
    file.write(0, npy_header(distances.queries(), distances.gallery()));
    distances.for_each_row([&](Index query, std::span<float> row) {
      const auto bytes = static_cast<Index>(row.size_bytes());
      file.write(kNpyHeaderBytes + query * bytes, row.data(), bytes);
      checksums[query] = checksum(row.data(), bytes);
    });
  });
  save_labels(folder / format::kQueries, labels.queries);
  save_labels(folder / format::kGallery, labels.gallery);
  written_.push_back({format::checksum_text(checksums, labels), labels.shared_images});
  return open_npy(folder / format::kDistances);
}

void ScoreWriter::commit(const Matcher& about) {
  const fs::path& draft = draft_.path();
  Json meta{{"format", format::kName},
            {"format_version", format::kVersion},
            {"splits", splits_},
            {"protocol", about.protocol},
            {"settings", reading_json(about.name, [&] { return Json::parse(about.settings); })},
            {"multi_shot", about.multi_shot},
            {"skipped", about.skipped},
            {"notes", about.notes}};
  if (splits_ > 1) replace_file(draft / format::kMeta, to_text(meta));
  for (Index split = 0; split < splits_; ++split) {
    const Written& written = written_.at(split);
    meta.update({{"splits", 1}, {"shared_images", written.shared_images}, {"checksum", written.checksum}});
    replace_file(draft / format::split_folder(split, splits_) / format::kMeta, to_text(meta));
  }
  draft_.commit();
}

}  // namespace gaussid
