#pragma once

// The first pass of a search: lower bounds of squared distances, from vectors rounded to 16 bits.

#include <cstdint>

#include "gaussid/matrix.h"

namespace gaussid::simd {

/// The gallery is stored in panels of this many rows: for each pair of columns, each row's two values.
inline constexpr int kPanelRows = 16;

/// The bound of a query and a row is query_floor + row_floor - query_step * row_step * (their product + slack).
struct ScreenJob {
  const std::int32_t* panels;  ///< Aligned to 64.
  const float *row_steps, *row_floors;
  Index panel_count, pairs;
  const std::int32_t* queries;  ///< One after another, each of `pairs` pairs of values.
  const float *query_steps, *query_floors;
  const float* limits;
  int query_count;  ///< At most kScreenQueries.
  float slack;

  struct Candidate {
    int query, row;
    float bound;
  };
  Candidate* candidates;  ///< Gets those whose bound is not above the query's limit. It has room for all.
};

inline constexpr int kScreenQueries = 12;

}  // namespace gaussid::simd
