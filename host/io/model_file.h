#pragma once

#include <string>

#include "gaussid/model.h"

namespace gaussid {

/// What save_model writes.
std::string model_bytes(const Model& model);

/// Errors call the bytes by that name.
Model model_from_bytes(std::string_view bytes, const std::string& name);

}  // namespace gaussid
