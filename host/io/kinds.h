#pragma once

#include "gaussid/model.h"

namespace gaussid {

/// As stored files spell it.
std::string settings_text(const FeatureKind& kind);
std::string settings_text(const Model& model);

/// Throws Error, with the first setting that differs, unless rows of the two kinds can be compared.
void require_same_kind(const FeatureKind& a, const std::string& a_name, const FeatureKind& b,
                       const std::string& b_name);

/// The same for what a command asks for, which need not name a size.
void require_descriptor(const FeatureKind& kind, const std::string& name, DescriptorOptions asked);

}  // namespace gaussid
