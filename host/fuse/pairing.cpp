#include "host/fuse/pairing.h"

#include <map>

#include "host/core/text.h"

namespace gaussid {
namespace {

using Probes = std::span<const std::span<const Sample>>;

/// For each matcher, some of its rows.
using Group = std::vector<std::vector<Index>>;

std::string stem_of(const Sample& sample) {
  const std::string_view name = std::string_view(sample.path).substr(sample.path.find_last_of("/\\") + 1);
  return std::string(name.substr(0, name.rfind('.')));
}

template <class Key>
std::map<std::string, Group> divided(const Group& group, Probes probes, const Key& key) {
  std::map<std::string, Group> parts;
  for (std::size_t m = 0; m < group.size(); ++m) {
    for (const Index row : group[m])
      parts.try_emplace(key(probes[m][row]), group.size()).first->second[m].push_back(row);
  }
  return parts;
}

bool in_all(const Group& group) {
  return std::none_of(group.begin(), group.end(), [](const std::vector<Index>& rows) { return rows.empty(); });
}

/// Boxes of one frame go from left to right. Rows without a path keep their order.
bool comes_before(const Sample& a, const Sample& b) {
  if (a.path != b.path) return natural_less(a.path, b.path);
  const Box first = a.box.value_or(Box{}), second = b.box.value_or(Box{});
  return std::pair(first.x, first.y) < std::pair(second.x, second.y);
}

class Pairer {
 public:
  explicit Pairer(Probes probes) : probes_(probes), result_{Group(probes.size()), Group(probes.size())} {}

  Pairing pair_all() && {
    Group all(probes_.size());
    bool samples = true;
    for (std::size_t m = 0; m < all.size(); ++m) {
      const std::span<const Sample> own = probes_[m];
      for (Index row = 0; row < std::ssize(own); ++row) all[m].push_back(row);
      std::stable_sort(all[m].begin(), all[m].end(), [&](Index a, Index b) { return comes_before(own[a], own[b]); });
      samples = samples && std::any_of(own.begin(), own.end(), [](const Sample& s) { return !s.pairing.empty(); });
    }
    for (const auto& [identity, own] : divided(all, probes_, [](const Sample& s) { return s.identity; })) {
      for (const auto& [sample, part] :
           divided(own, probes_, [&](const Sample& s) { return samples ? s.pairing : ""; })) {
        sample.empty() ? pair_by_name(part, !identity.empty()) : pair_in_order(part, result_.by_sample);
      }
    }
    for (const auto& [first_row, rows] : pairs_) {
      for (std::size_t m = 0; m < rows.size(); ++m) result_.rows[m].push_back(rows[m]);
    }
    return std::move(result_);
  }

 private:
  void pair_by_name(const Group& group, bool one_identity) {
    const std::map<std::string, Group> names = divided(group, probes_, stem_of);
    // Where some names are common, the others are images that a matcher lacks, and order would pair them wrongly.
    const auto common = [](const auto& name) { return !name.first.empty() && in_all(name.second); };
    if (one_identity && std::none_of(names.begin(), names.end(), common)) return pair_in_order(group, result_.by_order);
    for (const auto& [name, part] : names) pair_in_order(part, name.empty() ? result_.by_order : result_.by_name);
  }

  void pair_in_order(const Group& group, Index& count) {
    const std::size_t size = group.front().size();
    const bool agree = std::all_of(group.begin(), group.end(), [&](const auto& rows) { return rows.size() == size; });
    for (std::size_t m = 0; m < group.size(); ++m) {
      for (std::size_t i = 0; i < group[m].size(); ++i) {
        (agree ? pairs_[group.front()[i]] : result_.unpaired[m]).push_back(group[m][i]);
      }
    }
    if (agree) count += std::ssize(group.front());
  }

  Probes probes_;
  std::map<Index, std::vector<Index>> pairs_;  ///< By the first matcher's row.
  Pairing result_;
};

}  // namespace

Pairing pair_probes(Probes probes) { return Pairer(probes).pair_all(); }

}  // namespace gaussid
