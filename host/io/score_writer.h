#pragma once

#include "gaussid/matchers.h"
#include "host/io/file.h"

namespace gaussid {

/// Writes a score folder a split at a time. Until commit(), what the folder held stays as it is.
class ScoreWriter {
 public:
  /// Throws Error if the folder holds something else, or another process is writing it.
  ScoreWriter(fs::path folder, Index splits);
  ~ScoreWriter();
  ScoreWriter(const ScoreWriter&) = delete;
  ScoreWriter& operator=(const ScoreWriter&) = delete;

  /// `labels` gives all but the distances. Returns these as they were written, to spare computing them again.
  std::shared_ptr<const FeatureRows> add(const Distances& distances, const ScoreMatrix& labels);

  /// `about` gives all but the splits.
  void commit(const Matcher& about);

 private:
  struct Written {
    std::string checksum;
    bool shared_images = false;
  };

  fs::path folder_;
  Index splits_;
  bool existed_;
  File lock_;
  std::vector<Written> written_;
};

}  // namespace gaussid
