#pragma once

// From distances to an Evaluation, for computed and stored ones alike.

#include "gaussid/matchers.h"
#include "host/io/score_writer.h"
#include "host/match/row_distances.h"

namespace gaussid {

struct SideLabels {
  std::vector<Label> queries, gallery;
  bool has_cameras = false;
};

/// Throws Error, naming the matcher, if the labels are ambiguous or do not fit the distances.
SideLabels labels_of(const ScoreMatrix& matrix, const std::string& matcher);

/// Adds splits to a result, and saves their scores if its MatchOptions say so.
class Scorer {
 public:
  /// Throws Error at once if the options are invalid, or the scores cannot be saved.
  Scorer(Evaluation& result, Index splits);

  /// Whether add() will look at `samples`. Where it does not, they may be left empty.
  bool needs_samples() const;

  void add(const Distances& distances, const SideLabels& labels, const ScoreMatrix& samples);

  /// Saved scores replace the earlier ones only now.
  void finish();

 private:
  Evaluation& result_;
  std::optional<ScoreWriter> writer_;
};

}  // namespace gaussid
