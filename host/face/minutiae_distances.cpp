#include <fmt/core.h>

#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/face/minutiae_match.h"

namespace gaussid {
namespace {

using vessels::Constellation;

std::vector<Constellation> constellations_of(ConstFloatRows rows, const char* side, const VesselOptions& options) {
  if (rows.rows() > 0 && rows.cols() != vessel_row_length(options)) {
    throw Error(
        fmt::format("the {} rows have {} values, but {} minutiae take {}; extract them again with these settings", side,
                    rows.cols(), options.minutiae, vessel_row_length(options)));
  }
  std::vector<Constellation> all(rows.rows());
  parallel_for(rows.rows(), [&](Index i) {
    const auto face = vessels::read_row(rows.row(i));
    if (!face)
      throw Error(
          fmt::format("{} row {} does not hold minutiae; extract it again with the vessels descriptor", side, i));
    all[i] = Constellation(*face, options.neighbors);
  });
  return all;
}

class MinutiaeDistances final : public Distances {
 public:
  MinutiaeDistances(ConstFloatRows queries, ConstFloatRows gallery, const VesselOptions& options)
      : options_(options),
        queries_(constellations_of(queries, "query", options)),
        gallery_(constellations_of(gallery, "gallery", options)) {}

  Index queries() const override { return std::ssize(queries_); }
  Index gallery() const override { return std::ssize(gallery_); }

  void for_each_row(const Visitor& visit) const override {
    // A large gallery is shared out too, so that a single query uses every thread.
    constexpr Index kFacesPerTask = 512;
    parallel_for(queries(), [&](Index query) {
      std::vector<float> row(gallery());
      parallel_ranges(gallery(), kFacesPerTask, [&](Range range) {
        match_faces(queries_[query], std::span(gallery_).subspan(range.first, range.count), options_,
                    std::span(row).subspan(range.first, range.count));
      });
      visit(query, row);
    });
  }

 private:
  VesselOptions options_;
  std::vector<Constellation> queries_, gallery_;
};

}  // namespace

std::unique_ptr<Distances> minutiae_distances(Matrix<float> queries, Matrix<float> gallery,
                                              const VesselOptions& options) {
  validate(options);
  return std::make_unique<MinutiaeDistances>(queries, gallery, options);
}

}  // namespace gaussid
