#pragma once

#include "host/io/file.h"

namespace gaussid {

/// A folder whose contents are drafted out of sight. Without commit(), nothing is left of them.
class NewFolder {
 public:
  /// Throws Error unless the folder is missing or empty.
  explicit NewFolder(const fs::path& folder);
  ~NewFolder();
  NewFolder(const NewFolder&) = delete;
  NewFolder& operator=(const NewFolder&) = delete;

  const fs::path& draft() const { return draft_; }
  void commit();

 private:
  fs::path folder_, draft_;
  bool created_ = false;
};

}  // namespace gaussid
