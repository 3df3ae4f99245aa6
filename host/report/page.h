#pragma once

// Results as one HTML page, which has no script and refers to no other file.

#include "gaussid/report.h"

namespace gaussid {

/// Near the start of every page.
inline constexpr std::string_view kPageMark = "<!-- a gaussid report -->";

std::string to_html(std::span<const Evaluation> results, const PageOptions& options);
std::string to_html(const Search& search, const Dataset& queries, std::shared_ptr<const ImageSource> files,
                    const PageOptions& options);
std::string to_html(const Benchmark& benchmark);

}  // namespace gaussid
