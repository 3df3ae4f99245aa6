#pragma once

#include "gaussid/features.h"

namespace gaussid {

/// As stored files spell it.
std::string settings_text(const FeatureKind& kind);

/// Throws Error, with the first setting that differs, unless rows of the two kinds can be compared.
void require_same_kind(const FeatureKind& a, const std::string& a_name, const FeatureKind& b,
                       const std::string& b_name);

}  // namespace gaussid
