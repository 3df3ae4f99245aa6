#pragma once

// The options of the commands that report accuracy.

#include "tools/cli/options.h"

namespace gaussid::cli {

/// Throws OptionError unless the text is numbers between commas.
std::vector<double> number_list(const std::string& text);

Options& add_verification_options(Options& options, ScoreOptions& scoring);

}  // namespace gaussid::cli
