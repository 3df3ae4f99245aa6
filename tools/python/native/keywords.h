#pragma once

#include "tools/cli/result_options.h"

namespace gaussid::python {

struct Keywords : cli::Arguments {
  cli::ReportOptions report;
};

/// Parses --name=value words as the program does, for a function that takes those groups of its options, such as
/// descriptor and running. Throws OptionError for any other option.
Keywords parse_options(const std::vector<std::string>& groups, std::vector<std::string> words);

}  // namespace gaussid::python
