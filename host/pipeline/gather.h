#pragma once

// Rows for the members of a split, and what to do about unreadable images.

#include <set>

#include "gaussid/pipeline.h"

namespace gaussid {

class File;

/// Keeps the record of one job, and the images that it had to leave out.
class Gatherer {
 public:
  Gatherer(const JobOptions& job, JobRecord& record) : job_(job), record_(record) {}

  const ComputeOptions& compute() const { return job_.compute; }
  double& seconds(const std::string& stage) { return record_.seconds[stage]; }

  /// Adds a note to the record, once.
  void note(const std::string& text);

  /// Throws Error if stored features lack an unreadable image and the job does not allow that.
  void admit(const Dataset& dataset);

  /// The members' features before normalization, without a copy if they are stored. Drops unreadable members.
  std::shared_ptr<const FeatureRows> features(const Dataset& dataset, const FeatureKind& kind,
                                              std::vector<Member>& members);

  /// The members' compact vectors. Drops unreadable members.
  Matrix<float> vectors(const Dataset& dataset, const Model& model, std::vector<Member>& members);

 private:
  /// Writes all members' rows to the file, or without one to the matrix. Returns the positions of those that could be
  /// read.
  std::vector<Index> make_rows(const Dataset& dataset, const FeatureKind& kind, const Model* model,
                               const std::vector<Member>& members, FloatRows matrix, const File* file);

  const JobOptions& job_;
  JobRecord& record_;
  std::set<std::string> skipped_;
};

std::vector<Index> samples_of(std::span<const Member> members);

}  // namespace gaussid
