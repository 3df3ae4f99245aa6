#pragma once

#include "host/pipeline/gather.h"

namespace gaussid {

/// Leaves in `members` those that it learned from.
Model learn(Gatherer& gatherer, const Dataset& dataset, const FeatureKind& kind, std::vector<Member>& members,
            const Recipe& recipe);

/// The model without its arrays.
Model settings_of(const Model& model);

}  // namespace gaussid
