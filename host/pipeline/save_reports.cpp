#include "gaussid/error.h"
#include "host/io/file.h"
#include "host/io/image_files.h"
#include "host/report/curves.h"
#include "host/report/page.h"

namespace gaussid {
namespace {

/// Throws Error unless the file is new, empty, or has that mark near its start.
void check_own_file(const fs::path& file, std::string_view mark, const std::string& kind) {
  if (fs::exists(file) &&
      !(fs::is_regular_file(file) && (fs::is_empty(file) || read_start(file, 512).find(mark) != std::string::npos))) {
    throw Error(file.string() + ": it is not " + kind + " that gaussid wrote, and is left alone; choose another name");
  }
  fs::path folder = absolute_path(file);
  while (!fs::exists(folder = folder.parent_path())) continue;
  if (!fs::is_directory(folder)) throw Error(folder.string() + ": it is a file, and is left alone; name a folder");
}

fs::path curve_file(const fs::path& folder, const CurveKind& kind, const char* extension) {
  return (folder / kind.name).replace_extension(extension);
}

void require_scores(std::span<const Evaluation> results) {
  if (results.empty() ||
      std::any_of(results.begin(), results.end(), [](const Evaluation& e) { return e.splits.empty(); })) {
    throw Error("there are no scores to show");
  }
}

}  // namespace

void check_curves_destination(const fs::path& folder) {
  for (const CurveKind& kind : kCurveKinds) {
    check_own_file(curve_file(folder, kind, "svg"), kFigureMark, "a figure");
    check_own_file(curve_file(folder, kind, "csv"), kind.header, "a curve");
  }
}

void check_report_destination(const fs::path& file) { check_own_file(file, kPageMark, "a report"); }

void save_curves(std::span<const Evaluation> results, const fs::path& folder) {
  require_scores(results);
  check_curves_destination(folder);
  const std::vector<Curves> all = curves_of(results);
  for (std::size_t k = 0; k < all.size(); ++k) {
    const fs::path figure = curve_file(folder, kCurveKinds[k], "svg"),
                   table = curve_file(folder, kCurveKinds[k], "csv");
    if (all[k].figure.lines.empty()) {
      // An earlier run's would pass for this one's.
      for (const fs::path& file : {figure, table}) fs::remove(file);
    } else {
      replace_file(figure, to_svg(all[k].figure));
      replace_file(table, all[k].csv);
    }
  }
}

void save_report(std::span<const Evaluation> results, const fs::path& file, const PageOptions& options) {
  require_scores(results);
  check_report_destination(file);
  replace_file(file, to_html(results, options));
}

void save_report(const Search& search, const Dataset& queries, const fs::path& file, const PageOptions& options) {
  check_report_destination(file);
  replace_file(file, to_html(search, queries, image_files(), options));
}

void save_report(const Benchmark& benchmark, const fs::path& file) {
  check_report_destination(file);
  replace_file(file, to_html(benchmark));
}

}  // namespace gaussid
