#pragma once

// The rows of a query and its matches that a page shows.

#include "gaussid/dataset.h"
#include "host/io/settings_json.h"

namespace gaussid {

struct Tile {
  Sample sample;
  float distance = 0;
  std::optional<bool> right;  ///< Empty if the labels do not tell.
};

struct MatchRow {
  Sample query;
  std::string verdict;
  std::vector<Tile> matches;
};

struct MatchRows {
  std::shared_ptr<const ImageSource> query_images, gallery_images;
  std::vector<std::pair<double, double>> badness;  ///< Of each query. The largest is the worst.
  std::function<MatchRow(Index query)> row;
};

/// The values for the page's template. Past `most_rows`, half are evenly spaced queries and half the worst.
/// A picture that cannot be read is left out.
Json rows_json(const MatchRows& rows, Index most_rows);

}  // namespace gaussid
