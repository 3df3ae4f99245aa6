#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/io/image_files.h"
#include "host/io/manifest.h"
#include "host/io/npy.h"
#include "host/io/score_format.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

namespace format = score_format;

/// Null if there is no such file, or it is the user's own.
Json read_meta(const std::string& file) {
  if (!fs::exists(file)) return {};
  Json meta = reading_json(file, [&] { return Json::parse(read_file(file)); });
  if (!meta.contains("format_version") || !meta.contains("format")) return {};
  check_format(meta, fs::path(file).parent_path(), format::kName, format::kVersion);
  return meta;
}

/// Throws Error for a NaN.
std::vector<std::uint64_t> row_checksums(const FeatureRows& distances, const std::string& file) {
  std::vector<std::uint64_t> checksums(distances.rows());
  parallel_ranges(distances.rows(), pieces(1 << 17, distances.cols()), [&](Range range) {
    const Matrix<float> rows(range.count, distances.cols());
    distances.read(indices(range.count, range.first), rows);
    for (Index i = 0; i < range.count; ++i) {
      const std::span<const float> row = rows.row(i);
      checksums[range.first + i] = checksum(row.data(), row.size_bytes());
      if (!std::isnan(squared_norm(row))) continue;
      const auto bad = std::find_if(row.begin(), row.end(), [](float value) { return std::isnan(value); });
      throw Error(fmt::format(
          "{}: row {}, column {} (counting from 0) is NaN; give a pair that has no distance an infinite one", file,
          range.first + i, bad - row.begin()));
    }
  });
  return checksums;
}

/// Paths may be mere names. Those that lead to a file are made absolute, to find the pictures from anywhere.
void resolve_paths(std::vector<Sample>& samples, const fs::path& folder) {
  for (Sample& sample : samples) {
    std::error_code ignored;
    if (!sample.path.starts_with('/') && fs::is_regular_file(folder / sample.path, ignored)) {
      sample.path = absolute_path(folder / sample.path);
    }
  }
}

ScoreMatrix open_split(const fs::path& folder, const fs::path& split) {
  const auto file = [&](const char* name) { return kScoreDraft.current_file(folder, split / name); };
  const std::string where = split.empty() ? folder : folder / split;
  const Json meta = read_meta(file(format::kMeta));
  ScoreMatrix matrix{open_npy(file(format::kDistances)), read_labels(file(format::kQueries)),
                     read_labels(file(format::kGallery))};
  const Index rows = matrix.distances->rows(), cols = matrix.distances->cols();
  if (rows != std::ssize(matrix.queries) || cols != std::ssize(matrix.gallery)) {
    throw Error(
        fmt::format("{}: {} is {} x {}, but {} has {} rows and {} has {}; it needs a row for each query and a column "
                    "for each gallery image",
                    where, format::kDistances, rows, cols, format::kQueries, matrix.queries.size(), format::kGallery,
                    matrix.gallery.size()));
  }
  const std::vector<std::uint64_t> checksums = row_checksums(*matrix.distances, file(format::kDistances));
  if (meta.is_null()) {
    resolve_paths(matrix.queries, where);
    resolve_paths(matrix.gallery, where);
    return matrix;
  }
  if (meta.at("checksum") != format::checksum_text(checksums, matrix)) {
    throw Error(
        fmt::format("{}: {} or the paths in {} or {} changed after they were written; save the scores again, or remove "
                    "{} to use them as they are",
                    where, format::kDistances, format::kQueries, format::kGallery, format::kMeta));
  }
  matrix.shared_images = meta.at("shared_images");
  return matrix;
}

void take_description(const Json& meta, Matcher& matcher) {
  matcher.protocol = meta.at("protocol");
  matcher.settings = meta.at("settings").dump();
  matcher.multi_shot = meta.at("multi_shot");
  matcher.notes = meta.at("notes");
  matcher.skipped = meta.at("skipped");
}

}  // namespace

Matcher open_scores(const fs::path& folder) {
  Matcher matcher{.name = folder};
  const std::string contents = fmt::format("a score folder holds {}, {} and {}, as --save-scores writes them",
                                           format::kDistances, format::kQueries, format::kGallery);
  if (!fs::is_directory(folder)) throw Error(fmt::format("{}: there is no such folder; {}", matcher.name, contents));
  const std::string meta_file = kScoreDraft.current_file(folder, format::kMeta);
  reading_json(meta_file, [&] {
    if (const Json meta = read_meta(meta_file); !meta.is_null()) {
      take_description(meta, matcher);
      const Index splits = meta.at("splits");
      for (Index s = 0; s < splits; ++s) matcher.splits.push_back(open_split(folder, format::split_folder(s, splits)));
    } else if (fs::exists(folder / format::kDistances)) {
      matcher.splits.push_back(open_split(folder, ""));
    } else {
      Json first;
      for (const std::string& split : list_folder(folder).folders) {
        if (!fs::exists(folder / split / format::kDistances)) continue;
        const Json own = read_meta(folder / split / format::kMeta);
        if (first.is_null()) first = own;
        if (!own.is_null() && own.at("settings") != first.at("settings")) {
          throw Error(matcher.name +
                      ": its folders hold scores of different settings, so they are not the splits of one matcher; "
                      "name each of them");
        }
        matcher.splits.push_back(open_split(folder, split));
      }
      if (!first.is_null()) take_description(first, matcher);
    }
  });
  if (matcher.splits.empty()) throw Error(fmt::format("{}: there are no scores; {}", matcher.name, contents));
  return matcher;
}

}  // namespace gaussid
