#pragma once

// Results as text for people, and as one JSON object for programs.

#include "gaussid/diagnostics.h"
#include "gaussid/study.h"

namespace gaussid {

enum class Format { text, json };

std::string report(const Evaluation& evaluation, double total_seconds, Format format);
/// Matchers side by side. With `fused`, the last is their fusion, and its keys are those of the JSON object.
std::string report(std::span<const Evaluation> results, bool fused, double total_seconds, Format format);
std::string report(const Extraction& extraction, const std::string& folder, double total_seconds, Format format);
std::string report(const Training& training, const std::string& file, double total_seconds, Format format);
std::string report(const Study& study, Format format);
std::string report(const std::vector<Check>& checks, Format format);
std::string report(const Benchmark& benchmark, Format format);

std::string describe(const Dataset& dataset, Format format);
std::string describe(const Model& model, Format format);
std::string describe_build(const std::string& hardware, Format format);

}  // namespace gaussid
