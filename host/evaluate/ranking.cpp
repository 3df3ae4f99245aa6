// Ranking without sorting the gallery: a true match's rank is the number of entries that come before it.

#include <fmt/core.h>

#include <limits>
#include <map>
#include <unordered_map>

#include "gaussid/error.h"
#include "gaussid/evaluate.h"
#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/evaluate/verification.h"
#include "kernels/nearest.h"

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
  float distance = kDropped;  ///< Of the first true match, or without one of the nearest image.
  Index image = 0;            ///< The first true match.
};

QueryScore score_query(std::span<const Place> matches, std::span<const Index> ranks) {
  QueryScore score{.first_rank = ranks.front(), .distance = matches.front().first, .image = matches.front().second};
  const auto count = static_cast<double>(ranks.size());
  for (std::size_t m = 0; m < ranks.size(); ++m) {
    const auto found = static_cast<double>(m), rank = static_cast<double>(ranks[m]);
    score.last_precision = (found + 1) / (rank + 1);
    score.precision += score.last_precision / count;
    score.trapezoid += (score.last_precision + (rank > 0 ? found / rank : 1)) / 2 / count;
  }
  return score;
}

/// A score for each camera that has a true match, as if the true matches in the others were junk.
std::vector<QueryScore> score_by_camera(std::span<const Place> matches, std::span<const Index> ranks,
                                        std::span<const Label> gallery) {
  std::map<int, std::pair<std::vector<Place>, std::vector<Index>>> cameras;
  for (Index m = 0; m < std::ssize(matches); ++m) {
    auto& [own_matches, own_ranks] = cameras[gallery[matches[m].second].camera];
    own_ranks.push_back(ranks[m] - m + std::ssize(own_matches));
    own_matches.push_back(matches[m]);
  }
  std::vector<QueryScore> scores;
  scores.reserve(cameras.size());
  for (const auto& [camera, own] : cameras) scores.push_back(score_query(own.first, own.second));
  return scores;
}

std::vector<CameraPair> camera_pairs_of(std::span<const std::vector<QueryScore>> by_camera,
                                        std::span<const Label> queries, std::span<const Label> gallery) {
  std::map<std::pair<int, int>, CameraPair> sums;
  for (Index query = 0; query < std::ssize(by_camera); ++query) {
    for (const QueryScore& score : by_camera[query]) {
      CameraPair& sum = sums[{queries[query].camera, gallery[score.image].camera}];
      sum = {query, score.image, sum.queries + 1, sum.rank1 + (score.first_rank == 0 ? 1 : 0),
             sum.map + score.precision};
    }
  }
  std::vector<CameraPair> pairs;
  for (auto& [cameras, sum] : sums) {
    for (double* total : {&sum.rank1, &sum.map}) *total /= static_cast<double>(sum.queries);
    pairs.push_back(sum);
  }
  return pairs;
}

/// The positions of the smallest distances, ties in order.
std::vector<int> nearest_in(std::span<const float> row, int count) {
  std::vector<int> nearest(count, -1);
  find_nearest(row, nearest);
  std::erase(nearest, -1);
  for (int j = 0; j < std::ssize(row) && std::ssize(nearest) < count; ++j) {
    if (row[j] == kInfinity) nearest.push_back(j);
  }
  return nearest;
}

std::optional<Tradeoff> open_set_of(std::span<const QueryScore> queries, Index enrolled, const ScoreOptions& options) {
  std::vector<float> found, nearest;
  for (const QueryScore& query : queries) {
    if (query.first_rank == 0) found.push_back(query.distance);
    if (query.first_rank < 0 && !std::isnan(query.distance)) nearest.push_back(query.distance);
  }
  return nearest.empty() ? std::nullopt : std::optional(open_set_tradeoff(found, enrolled, nearest, options));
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

/// Drops the entries that do not count for that query, and returns its true matches in ranking order.
std::vector<Place> take_matches(std::span<float> row, const Label& query, std::span<const Label> gallery,
                                const Persons& persons) {
  for (const Index j : persons.junk) row[j] = kDropped;
  std::vector<Place> matches;
  for (const Index j : persons.images_of(query.identity)) {
    if (gallery[j].camera == query.camera) row[j] = kDropped;
    if (!std::isnan(row[j])) matches.emplace_back(row[j], j);
  }
  std::sort(matches.begin(), matches.end());
  return matches;
}

void count_pairs(PairCounter& pairs, std::span<const Place> matches, std::span<float> row) {
  std::vector<float> genuine;
  for (const Place& match : matches) genuine.push_back(std::exchange(row[match.second], kDropped));
  pairs.add(genuine, row);
}

/// Visits each query's row, as Distances does. Entries may have been dropped already.
using ForEachRow = std::function<void(const Distances::Visitor&)>;

Scores score_rows(const ForEachRow& for_each_row, std::span<const Label> queries, std::span<const Label> gallery,
                  const ScoreOptions& options) {
  validate(options);
  const Persons persons(gallery);
  PairCounter pairs(std::ssize(queries) * std::ssize(gallery), options);
  std::vector<QueryScore> scores(queries.size());
  std::vector<std::vector<QueryScore>> by_camera(options.camera_pairs ? queries.size() : 0);
  std::vector<Ranking> rankings(options.top > 0 ? queries.size() : 0);
  for_each_row([&](Index query, std::span<float> row) {
    const std::vector<Place> matches = take_matches(row, queries[query], gallery, persons);
    const bool junk = queries[query].identity == Label::kJunk;
    QueryScore& score = scores[query];
    if (!matches.empty()) {
      const std::vector<Index> ranks = ranks_of(matches, row);
      score = score_query(matches, ranks);
      if (options.camera_pairs) by_camera[query] = score_by_camera(matches, ranks, gallery);
    } else if (const std::vector<int> nearest = nearest_in(row, 1); !junk && !nearest.empty()) {
      score.distance = row[nearest.front()];
    }
    if (options.top > 0) {
      rankings[query] = {query, score.first_rank + 1, score.precision, {}};
      for (const int j : nearest_in(row, options.top)) {
        rankings[query].top.push_back({j, row[j], gallery[j].identity == queries[query].identity});
      }
    }
    if (!junk) count_pairs(pairs, matches, row);
  });
  Scores result = summarize(scores, std::ssize(gallery));
  while (!pairs.finish()) {
    for_each_row([&](Index query, std::span<float> row) {
      if (queries[query].identity == Label::kJunk) return;
      count_pairs(pairs, take_matches(row, queries[query], gallery, persons), row);
    });
  }
  result.verification = pairs.result();
  result.open_set = open_set_of(scores, result.queries, options);
  result.rankings = std::move(rankings);
  result.camera_pairs = camera_pairs_of(by_camera, queries, gallery);
  return result;
}

}  // namespace

Scores evaluate(const Distances& distances, std::span<const Label> queries, std::span<const Label> gallery,
                const ScoreOptions& options) {
  check_shape(distances, queries, gallery);
  return score_rows([&](const Distances::Visitor& visit) { distances.for_each_row(visit); }, queries, gallery, options);
}

Scores evaluate_multi_shot(const Distances& distances, std::span<const Label> queries, std::span<const Label> gallery,
                           const ScoreOptions& options) {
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

  const auto for_each_person = [&](const Distances::Visitor& visit) {
    parallel_for(std::ssize(asking.images), [&](Index query) {
      const std::vector<Index>& shots = asking.images[query];
      std::vector<float> row(count);
      for (Index person = 0; person < count; ++person) {
        const double pairs = sum_of(std::ssize(shots), [&](Index s) { return sums(shots[s], person).pairs; });
        const double total = sum_of(std::ssize(shots), [&](Index s) { return sums(shots[s], person).distance; });
        row[person] = pairs > 0 ? static_cast<float>(total / pairs) : kDropped;
      }
      visit(query, row);
    });
  };
  const auto labels_of = [](const Persons& persons, std::span<const Label> images, int side) {
    std::vector<Label> labels;
    for (const std::vector<Index>& shots : persons.images) labels.push_back({images[shots.front()].identity, side});
    return labels;
  };
  Scores scores = score_rows(for_each_person, labels_of(asking, queries, 0), labels_of(enrolled, gallery, 1), options);
  scores.camera_pairs.clear();
  for (Ranking& ranking : scores.rankings) {
    ranking.query = asking.images[ranking.query].front();
    for (RankedImage& entry : ranking.top) entry.image = enrolled.images[entry.image].front();
  }
  return scores;
}

}  // namespace gaussid
