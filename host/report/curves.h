#pragma once

// The curves of results, as figures and as tables.

#include "gaussid/pipeline.h"
#include "host/report/figure.h"

namespace gaussid {

struct CurveKind {
  const char* name;    ///< Of its files.
  const char* header;  ///< The first line of its CSV.
};

inline constexpr CurveKind kCurveKinds[] = {{"cmc", "result,rank,identification_rate\n"},
                                            {"roc", "result,far,gar,frr,threshold\n"},
                                            {"open_set", "result,far,dir,frr,threshold\n"}};

struct Curves {
  Figure figure;  ///< Without lines if no result has such a curve.
  std::string csv;
};

/// One for each of kCurveKinds, with the means over splits.
std::vector<Curves> curves_of(std::span<const Evaluation> results);

Figure histogram_figure(const Histogram& histogram);

}  // namespace gaussid
