#pragma once

#include "gaussid/matchers.h"
#include "host/io/folder_draft.h"

namespace gaussid {

/// Writes a score folder a split at a time. Until commit(), what the folder held stays as it is.
class ScoreWriter {
 public:
  /// Throws Error if the folder holds something else, or another process is writing it.
  ScoreWriter(const fs::path& folder, Index splits);

  /// `labels` gives all but the distances. Returns these as they were written, to spare computing them again.
  std::shared_ptr<const FeatureRows> add(const Distances& distances, const ScoreMatrix& labels);

  /// `about` gives all but the splits.
  void commit(const Matcher& about);

 private:
  struct Written {
    std::string checksum;
    bool shared_images = false;
  };

  FolderDraft draft_;
  Index splits_;
  std::vector<Written> written_;
};

}  // namespace gaussid
