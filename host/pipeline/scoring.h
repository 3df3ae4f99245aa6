#pragma once

#include "host/pipeline/gather.h"
#include "host/pipeline/scorer.h"

namespace gaussid {

/// Some members of a dataset.
struct Side {
  const Dataset& dataset;
  std::vector<Member> members;
};

/// Embeds both sides and hands their distances to the scorer. `pool` has the images that a multi-query averages;
/// without any, the queries themselves.
void score(Gatherer& gatherer, Scorer& scorer, const Model& model, Side queries, Side gallery, std::vector<Member> pool,
           const MatchOptions& match);

}  // namespace gaussid
