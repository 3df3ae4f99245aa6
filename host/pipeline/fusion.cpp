// Aligns matchers on their probes and identities, and hands them to a rule.

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/evaluate/labels.h"
#include "host/fuse/pairing.h"
#include "host/fuse/score_rules.h"
#include "host/io/boxes.h"
#include "host/io/settings_json.h"
#include "host/pipeline/scorer.h"

namespace gaussid {
namespace {

using Rule = std::function<std::shared_ptr<const FeatureRows>(MatcherRows)>;
using Names = std::set<std::string>;

/// The cameras that a gallery has each identity from.
class Mates {
 public:
  explicit Mates(std::span<const Label> gallery) {
    for (const Label& label : gallery) cameras_[label.identity].insert(label.camera);
  }

  bool all_dropped_for(const Label& query) const {
    const auto own = cameras_.find(query.identity);
    return own != cameras_.end() && own->second == std::set{query.camera};
  }

 private:
  std::map<int, std::set<int>> cameras_;
};

/// One split of all matchers.
class Aligner {
 public:
  Aligner(std::span<const Matcher> matchers, Index split, std::vector<std::string>& notes)
      : matchers_(matchers), split_(split), notes_(notes) {}

  /// A matrix for each matcher, all with the same labels.
  std::vector<ScoreMatrix> align() {
    std::vector<SideLabels> labels;
    for (const Matcher& matcher : matchers_) labels.push_back(labels_of(matcher.splits[split_], matcher.name));
    refuse_two_spellings();
    const std::vector<Sample> identities = common_identities();
    std::unordered_map<std::string_view, Index> column_of;
    for (const Sample& identity : identities) column_of.emplace(identity.identity, column_of.size());
    std::vector<std::vector<Index>> rows = paired_rows(labels, column_of);
    std::vector<Sample> probes = picked(matrix(0).queries, rows.front());
    for (Sample& probe : probes) probe.camera.clear();

    std::vector<ScoreMatrix> aligned;
    for (std::size_t m = 0; m < matchers_.size(); ++m) {
      IdentityView view{
          std::move(rows[m]), {}, std::ssize(identities), std::move(labels[m].queries), std::move(labels[m].gallery)};
      for (const Sample& image : matrix(m).gallery) {
        const auto column = column_of.find(image.identity);
        view.columns.push_back(column == column_of.end() ? -1 : column->second);
      }
      aligned.push_back({least_per_identity(matrix(m).distances, std::move(view)), probes, identities, false});
    }
    return aligned;
  }

 private:
  const ScoreMatrix& matrix(std::size_t matcher) const { return matchers_[matcher].splits[split_]; }

  std::string all_names() const {
    std::vector<std::string_view> names;
    for (const Matcher& matcher : matchers_) names.emplace_back(matcher.name);
    return fmt::format("{}", fmt::join(names, " and "));
  }

  void note(const std::string& text) {
    if (std::count(notes_.begin(), notes_.end(), text) == 0) notes_.push_back(text);
  }

  void note_left_out(std::size_t matcher, const char* what, const std::vector<std::string>& names) {
    if (names.empty()) return;
    note(fmt::format("left out of {}{}, {} ({}): {}", matchers_[matcher].name,
                     matchers_[matcher].splits.size() > 1 ? fmt::format(" in split {}", split_ + 1) : "", what,
                     names.size(), fmt::join(names, ", ")));
  }

  void note_probes(std::size_t matcher, const char* what, std::span<const Index> rows) {
    std::vector<std::string> names;
    for (const Index row : rows) {
      const Sample& probe = matrix(matcher).queries[row];
      if (!is_junk(probe.identity)) names.push_back(probe.path.empty() ? fmt::format("row {}", row) : row_name(probe));
    }
    note_left_out(matcher, what, names);
  }

  void refuse_two_spellings() const {
    std::vector<std::span<const Sample>> sides;
    for (std::size_t m = 0; m < matchers_.size(); ++m)
      sides.insert(sides.end(), {matrix(m).queries, matrix(m).gallery});
    require_one_spelling(sides);
  }

  /// In natural order, each with the first matcher's first image of it.
  std::vector<Sample> common_identities() {
    std::vector<Names> enrolled(matchers_.size());
    for (std::size_t m = 0; m < matchers_.size(); ++m) {
      for (const Sample& image : matrix(m).gallery) {
        if (!is_junk(image.identity)) enrolled[m].insert(image.identity);
      }
      if (enrolled[m].erase("") > 0)
        note(matchers_[m].name + " has gallery images without an identity, which are left out");
    }
    const auto in_all = [&](const std::string& identity) {
      return std::all_of(enrolled.begin(), enrolled.end(),
                         [&](const Names& names) { return names.contains(identity); });
    };
    for (std::size_t m = 0; m < matchers_.size(); ++m) {
      std::vector<std::string> others;
      std::remove_copy_if(enrolled[m].begin(), enrolled[m].end(), std::back_inserter(others), in_all);
      note_left_out(m, "identities that another gallery lacks", others);
    }
    std::vector<Sample> identities;
    for (const Sample& image : matrix(0).gallery) {
      if (!in_all(image.identity)) continue;
      identities.push_back({.path = image.path, .identity = image.identity, .box = image.box});
      enrolled.front().erase(image.identity);
    }
    if (identities.empty()) {
      throw Error(
          fmt::format("the galleries of {} have no identity in common; name identities alike in all", all_names()));
    }
    std::sort(identities.begin(), identities.end(),
              [](const Sample& a, const Sample& b) { return natural_less(a.identity, b.identity); });
    return identities;
  }

  std::vector<std::vector<Index>> paired_rows(std::span<const SideLabels> labels,
                                              const std::unordered_map<std::string_view, Index>& column_of) {
    std::vector<std::span<const Sample>> probes;
    for (std::size_t m = 0; m < matchers_.size(); ++m) probes.emplace_back(matrix(m).queries);
    const Pairing pairing = pair_probes(probes);
    for (const auto& [count, how] : {std::pair(pairing.by_sample, "the sample column"),
                                     {pairing.by_name, "identity and file name"},
                                     {pairing.by_order, "identity and natural order"}}) {
      if (count > 0) note(fmt::format("probes were paired by {}", how));
    }
    std::vector<Mates> mates;
    for (std::size_t m = 0; m < matchers_.size(); ++m) {
      note_probes(m, "unpaired probes", pairing.unpaired[m]);
      mates.emplace_back(labels[m].gallery);
    }
    std::vector<Index> kept, without_mate;
    for (Index pair = 0; pair < std::ssize(pairing.rows.front()); ++pair) {
      const Index first = pairing.rows.front()[pair];
      const std::string& identity = matrix(0).queries[first].identity;
      bool dropped = false;
      for (std::size_t m = 0; m < matchers_.size() && column_of.contains(identity); ++m) {
        dropped = dropped || mates[m].all_dropped_for(labels[m].queries[pairing.rows[m][pair]]);
      }
      if (dropped) without_mate.push_back(first);
      if (!dropped && !is_junk(identity)) kept.push_back(pair);
    }
    note_probes(0, "probes whose identity is enrolled only from their own camera or image", without_mate);
    if (kept.empty()) {
      throw Error(
          fmt::format("no probe of {} can be paired and scored; give probes of one moment the same identity, and the "
                      "same file name or value in a column named sample",
                      all_names()));
    }
    std::vector<std::vector<Index>> rows;
    for (const std::vector<Index>& all : pairing.rows) rows.push_back(picked(all, kept));
    return rows;
  }

  std::span<const Matcher> matchers_;
  Index split_;
  std::vector<std::string>& notes_;
};

Fusion fuse(std::span<const Matcher> matchers, Json settings, const Rule& rule) {
  const std::string protocol = "paired probes against identities, each at the distance of its nearest image";
  Fusion fusion{.fused = {.name = "fusion", .protocol = protocol}};
  const Matcher& first = matchers.front();
  for (const Matcher& matcher : matchers) {
    if (matcher.splits.size() != first.splits.size()) {
      throw Error(fmt::format("{} has {}, but {} has {}; save the scores of all on the same splits", first.name,
                              counted(std::ssize(first.splits), "split"), matcher.name, matcher.splits.size()));
    }
    fusion.matchers.push_back(
        {.name = matcher.name, .protocol = protocol, .settings = matcher.settings, .skipped = matcher.skipped});
    settings["matchers"].push_back(matcher.name);
  }
  fusion.fused.settings = to_text(settings);
  for (Index split = 0; split < std::ssize(first.splits); ++split) {
    std::vector<ScoreMatrix> aligned = Aligner(matchers, split, fusion.fused.notes).align();
    MatcherRows rows;
    for (const ScoreMatrix& matrix : aligned) rows.push_back(matrix.distances);
    fusion.fused.splits.emplace_back(aligned.front()).distances = rule(std::move(rows));
    for (std::size_t m = 0; m < aligned.size(); ++m) fusion.matchers[m].splits.push_back(std::move(aligned[m]));
  }
  return fusion;
}

}  // namespace

void validate_fusion(Index matchers, std::span<const double> weights) {
  if (matchers < 2) throw OptionError("fusion needs at least two matchers");
  if (weights.empty()) return;
  if (std::ssize(weights) != matchers) {
    throw OptionError(fmt::format("there are {} matchers and {}; give one for each", matchers,
                                  counted(std::ssize(weights), "weight")));
  }
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!std::isnormal(sum) || *std::min_element(weights.begin(), weights.end()) < 0) {
    throw OptionError(
        fmt::format("the weights are {}, but must be finite, none negative and not all 0", fmt::join(weights, ",")));
  }
}

Fusion fuse_ranks(std::span<const Matcher> matchers, RankRule rule) {
  validate_fusion(std::ssize(matchers), {});
  return fuse(matchers, {{"fusion", "ranks"}, {"rule", name_of(rule)}},
              [rule](MatcherRows rows) { return fused_ranks(std::move(rows), rule); });
}

Fusion fuse_scores(std::span<const Matcher> matchers, std::vector<double> weights) {
  validate_fusion(std::ssize(matchers), weights);
  weights.resize(matchers.size(), 1);
  scale(std::span(weights), 1 / std::accumulate(weights.begin(), weights.end(), 0.0));
  return fuse(matchers, {{"fusion", "scores"}, {"weights", weights}},
              [&](MatcherRows rows) { return weighted_sum(std::move(rows), weights); });
}

}  // namespace gaussid
