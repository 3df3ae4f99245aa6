// For search.py, whose folder has gallery.npy, query.npy and gallery.csv.
//   gaussid_time_search FOLDER                prints the best times and the neighbors for one query and for all
//   gaussid_time_search FOLDER MODEL GALLERY  enrolls the vectors as that model's, and prints the time

#include <fmt/format.h>

#include <cmath>

#include "gaussid/gallery.h"
#include "host/core/stopwatch.h"
#include "host/io/npy.h"
#include "host/pipeline/row_maker.h"

namespace gaussid {
namespace {

std::string timed_search(const Gallery& gallery, ConstFloatRows queries, int passes) {
  double best = HUGE_VAL;
  std::vector<std::vector<Neighbor>> found;
  for (int pass = 0; pass < passes; ++pass) {
    const Stopwatch watch;
    found = gallery.nearest(queries);
    best = std::min(best, watch.seconds());
  }
  std::vector<std::string> lists;
  for (const std::vector<Neighbor>& neighbors : found) {
    std::vector<Index> entries(neighbors.size());
    std::transform(neighbors.begin(), neighbors.end(), entries.begin(), [](const Neighbor& n) { return n.entry; });
    lists.push_back(fmt::format("[{}]", fmt::join(entries, ",")));
  }
  return fmt::format(R"({{"seconds": {}, "neighbors": [{}]}})", best, fmt::join(lists, ","));
}

void search_loaded(const fs::path& folder) {
  const Matrix<float> queries = read_npy(folder / "query.npy");
  Model model;
  model.input.blocks = {{0, queries.cols()}};
  const Gallery gallery(std::move(model), read_npy(folder / "gallery.npy"));
  fmt::print("[{}, {}]\n", timed_search(gallery, queries.row_range(0, 1), 9), timed_search(gallery, queries, 2));
}

void fill_gallery(const fs::path& folder, const Model& model, const fs::path& gallery) {
  Dataset dataset = open_dataset({folder / "gallery.npy"});
  dataset.kind = compact_kind(model);
  const Stopwatch watch;
  enroll(gallery, dataset, {&model});
  fmt::print("{}\n", watch.seconds());
}

}  // namespace
}  // namespace gaussid

int main(int count, char** words) {
  using namespace gaussid;
  try {
    if (count != 2 && count != 4) throw OptionError("usage: gaussid_time_search FOLDER [MODEL GALLERY]");
    count == 2 ? search_loaded(words[1]) : fill_gallery(words[1], load_model(words[2]), words[3]);
    return 0;
  } catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
  }
}
