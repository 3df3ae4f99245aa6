// Ranking without sorting the gallery: a true match's rank is the number of entries that come before it.

#include <fmt/core.h>

#include <limits>
#include <unordered_map>

#include "gaussid/error.h"
#include "gaussid/evaluate.h"
#include "host/core/vectors.h"
#include "kernels/simd/kernels.h"

namespace gaussid {
namespace {

constexpr Index kCmcRanks = 100;
// Dropped entries become NaN, which is below nothing and above nothing.
constexpr float kDropped = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// A distance and its position in the gallery, in ranking order.
using Place = std::pair<float, Index>;

/// For each of the sorted matches, how many entries of the row come before it.
std::vector<Index> ranks_of(std::span<const Place> matches, std::span<const float> row) {
  std::vector<Index> ranks(matches.size());
  // A vector pass per match beats a binary search per entry, up to this many matches.
  constexpr std::size_t kManyMatches = 100;
  if (matches.size() <= kManyMatches && matches.back().first < kInfinity) {
    const auto count_below = simd::kernels().count_below;
    for (std::size_t m = 0; m < matches.size(); ++m) {
      const auto [distance, position] = matches[m];
      ranks[m] = count_below(row.data(), position, std::nextafter(distance, kInfinity)) +
                 count_below(row.data() + position, std::ssize(row) - position, distance);
    }
    return ranks;
  }
  for (Index j = 0; j < std::ssize(row); ++j) {
    if (!(row[j] <= matches.back().first)) continue;
    const auto later = std::upper_bound(matches.begin(), matches.end(), Place{row[j], j});
    if (later != matches.end()) ++ranks[later - matches.begin()];
  }
  for (std::size_t m = 1; m < ranks.size(); ++m) ranks[m] += ranks[m - 1];
  return ranks;
}

struct QueryScore {
  Index first_rank = -1;  ///< From 0; negative without a true match.
  double precision = 0, trapezoid = 0, last_precision = 0;
};

QueryScore score_query(std::vector<Place> matches, std::span<const float> row) {
  if (matches.empty()) return {};
  std::sort(matches.begin(), matches.end());
  const std::vector<Index> ranks = ranks_of(matches, row);
  QueryScore score{ranks.front()};
  const auto count = static_cast<double>(ranks.size());
  for (std::size_t m = 0; m < ranks.size(); ++m) {
    const auto found = static_cast<double>(m), rank = static_cast<double>(ranks[m]);
    score.last_precision = (found + 1) / (rank + 1);
    score.precision += score.last_precision / count;
    score.trapezoid += (score.last_precision + (rank > 0 ? found / rank : 1)) / 2 / count;
  }
  return score;
}

Scores summarize(std::span<const QueryScore> queries, Index gallery) {
  Scores scores{.cmc = std::vector<double>(std::min(gallery, kCmcRanks))};
  for (const QueryScore& query : queries) {
    ++(query.first_rank < 0 ? scores.unmatched : scores.queries);
    for (Index k = query.first_rank; k >= 0 && k < std::ssize(scores.cmc); ++k) ++scores.cmc[k];
    scores.map += query.precision;
    scores.map_trapezoid += query.trapezoid;
    scores.minp += query.last_precision;
  }
  if (scores.queries == 0) {
    throw Error("no query has a true match: the gallery has no image of a query's identity from another camera");
  }
  const auto count = static_cast<double>(scores.queries);
  for (double& share : scores.cmc) share /= count;
  for (double* sum : {&scores.map, &scores.map_trapezoid, &scores.minp}) *sum /= count;
  return scores;
}

void check_shape(const Distances& distances, std::span<const Label> queries, std::span<const Label> gallery) {
  if (distances.queries() == std::ssize(queries) && distances.gallery() == std::ssize(gallery)) return;
  throw Error(fmt::format("the distances are {} x {}, but there are {} query labels and {} gallery labels",
                          distances.queries(), distances.gallery(), queries.size(), gallery.size()));
}

/// The images of each identity but junk, in order of first appearance.
struct Persons {
  explicit Persons(std::span<const Label> labels) {
    for (Index i = 0; i < std::ssize(labels); ++i) {
      if (labels[i].identity == Label::kJunk) {
        junk.push_back(i);
        continue;
      }
      const auto [entry, fresh] = number.try_emplace(labels[i].identity, std::ssize(images));
      if (fresh) images.emplace_back();
      images[entry->second].push_back(i);
    }
  }

  std::span<const Index> images_of(int identity) const {
    const auto entry = number.find(identity);
    return entry == number.end() ? std::span<const Index>{} : images[entry->second];
  }

  std::unordered_map<int, Index> number;
  std::vector<std::vector<Index>> images;
  std::vector<Index> junk;
};

}  // namespace

Scores evaluate(const Distances& distances, std::span<const Label> queries, std::span<const Label> gallery) {
  check_shape(distances, queries, gallery);
  const Persons persons(gallery);
  std::vector<QueryScore> scores(queries.size());
  distances.for_each_row([&](Index query, std::span<float> row) {
    for (const Index j : persons.junk) row[j] = kDropped;
    std::vector<Place> matches;
    for (const Index j : persons.images_of(queries[query].identity)) {
      if (gallery[j].camera == queries[query].camera) {
        row[j] = kDropped;
      } else {
        matches.emplace_back(row[j], j);
      }
    }
    scores[query] = score_query(std::move(matches), row);
  });
  return summarize(scores, std::ssize(gallery));
}

Scores evaluate_multi_shot(const Distances& distances, std::span<const Label> queries, std::span<const Label> gallery) {
  check_shape(distances, queries, gallery);
  const Persons asking(queries), enrolled(gallery);
  const Index count = std::ssize(enrolled.images);
  struct Sum {
    float distance, pairs;
  };
  const Matrix<Sum> sums(std::ssize(queries), count);
  distances.for_each_row([&](Index query, std::span<float> row) {
    for (Index person = 0; person < count; ++person) {
      double total = 0, pairs = 0;
      for (const Index j : enrolled.images[person]) {
        if (gallery[j].camera == queries[query].camera) continue;
        total += row[j];
        ++pairs;
      }
      sums(query, person) = {static_cast<float>(total), static_cast<float>(pairs)};
    }
  });

  std::vector<QueryScore> scores;
  std::vector<float> row(count);
  for (const std::vector<Index>& shots : asking.images) {
    for (Index person = 0; person < count; ++person) {
      const double pairs = sum_of(std::ssize(shots), [&](Index s) { return sums(shots[s], person).pairs; });
      const double total = sum_of(std::ssize(shots), [&](Index s) { return sums(shots[s], person).distance; });
      row[person] = pairs > 0 ? static_cast<float>(total / pairs) : kDropped;
    }
    std::vector<Place> match;
    const auto same = enrolled.number.find(queries[shots.front()].identity);
    if (same != enrolled.number.end() && !std::isnan(row[same->second])) {
      match.emplace_back(row[same->second], same->second);
    }
    scores.push_back(score_query(std::move(match), row));
  }
  return summarize(scores, count);
}

}  // namespace gaussid
