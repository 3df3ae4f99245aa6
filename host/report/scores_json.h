#pragma once

// Scores as JSON, and their means over splits, which tables and figures show too.

#include "gaussid/pipeline.h"
#include "host/io/settings_json.h"

namespace gaussid {

struct Measure {
  const char* key;
  const char* heading;
  double (*of)(const Scores&);  ///< NaN where it is not defined.
};

/// The figures that every table of results has.
std::span<const Measure> measures();

double mean_of(std::span<const Scores> splits, const Measure& measure);

/// The sample standard deviation; 0 for one split.
double deviation_of(std::span<const Scores> splits, const Measure& measure);

std::vector<double> mean_cmc(std::span<const Scores> splits);

/// Point by point, with repeated points left out of the curve. Empty unless every split has one.
std::optional<Tradeoff> mean_roc(std::span<const Scores> splits);
std::optional<Tradeoff> mean_open_set(std::span<const Scores> splits);

/// The means without the curves.
Json means_json(std::span<const Scores> splits);

/// All keys of a result that follow from its scores: rank1 to eer, cmc, roc, verification, open_set, std, splits,
/// per_split and queries.
Json to_json(std::span<const Scores> splits);

inline Json to_json(const Scores& scores) { return to_json(std::span(&scores, 1)); }

Json settings_json(const Evaluation& evaluation);

/// Without its record.
Json to_json(const Evaluation& evaluation);

}  // namespace gaussid
