#include "host/io/score_writer.h"

#include "host/io/feature_folder.h"
#include "host/io/image_files.h"
#include "host/io/manifest.h"
#include "host/io/npy.h"
#include "host/io/score_format.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

namespace format = score_format;

/// The files of the scores that a meta.json describes, with that file last. None if it is missing or damaged.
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

void finish_commit(const fs::path& folder) {
  const fs::path committed = folder / format::kCommitted;
  const std::vector<fs::path> fresh = files_listed_by(committed / format::kMeta);
  for (const fs::path& name : fresh.empty() ? fresh : files_listed_by(folder / format::kMeta)) {
    if (std::count(fresh.begin(), fresh.end(), name) > 0) continue;
    fs::remove(folder / name);
    std::error_code not_empty;
    if (name.has_parent_path()) fs::remove(folder / name.parent_path(), not_empty);
  }
  for (const fs::path& name : fresh) {
    fs::create_directories((folder / name).parent_path());
    if (fs::exists(committed / name)) fs::rename(committed / name, folder / name);
  }
  File::open(folder).sync();
  fs::remove_all(committed);
}

void check_destination(const std::string& folder) {
  if (!fs::is_directory(folder)) throw Error(folder + ": it is a file, and is left alone; name a new or empty folder");
  const std::string meta_file = format::current_file(folder, format::kMeta);
  if (fs::is_regular_file(meta_file) && read_start(meta_file, 256).find(format::kName) != std::string::npos) {
    const Json meta = Json::parse(read_file(meta_file), nullptr, false);
    if (meta.is_discarded()) return;
    return reading_json(meta_file, [&] { check_format(meta, folder, format::kName, format::kVersion); });
  }
  FolderEntries entries = list_folder(folder);
  std::erase(entries.folders, "lost+found");
  if (entries.files.empty() && entries.folders.empty() && !has_unfinished_extraction(folder)) return;
  throw Error(
      folder +
      ": it holds something other than scores that gaussid saved, and is left alone; name a new or empty folder");
}

File lock_folder(const fs::path& folder) {
  if (!fs::exists(folder)) fs::create_directories(folder);
  File lock = File::open(folder);
  if (!lock.try_lock()) throw Error(folder.string() + ": another process is writing it");
  check_destination(folder);
  finish_commit(folder);
  fs::remove_all(folder / format::kDraft);
  return lock;
}

void save_labels(const fs::path& file, std::span<const Sample> samples) {
  std::string text;
  write_labels(samples, [&](std::string_view line) { text += line; });
  replace_file(file, text);
}

}  // namespace

ScoreWriter::ScoreWriter(fs::path folder, Index splits)
    : folder_(std::move(folder)), splits_(splits), existed_(fs::exists(folder_)), lock_(lock_folder(folder_)) {}

ScoreWriter::~ScoreWriter() {
  std::error_code ignored;
  fs::remove_all(folder_ / format::kDraft, ignored);
  if (!existed_) fs::remove(folder_, ignored);  // Only if it is empty.
}

std::shared_ptr<const FeatureRows> ScoreWriter::add(const Distances& distances, const ScoreMatrix& labels) {
  const fs::path folder = folder_ / format::kDraft / format::split_folder(std::ssize(written_), splits_);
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
  const fs::path draft = folder_ / format::kDraft;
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
  File::open(draft).sync();
  fs::rename(draft, folder_ / format::kCommitted);
  lock_.sync();
  finish_commit(folder_);
}

}  // namespace gaussid
