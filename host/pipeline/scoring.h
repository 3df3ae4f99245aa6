#pragma once

#include "host/pipeline/gather.h"

namespace gaussid {

/// Some members of a dataset.
struct Side {
  const Dataset& dataset;
  std::vector<Member> members;
};

/// Embeds both sides and ranks. `pool` has the images that a multi-query averages; without any, the queries themselves.
Scores score(Gatherer& gatherer, const Model& model, Side queries, Side gallery, std::vector<Member> pool,
             const MatchOptions& match);

}  // namespace gaussid
