#pragma once

#include "host/io/file.h"

namespace gaussid {

/// A folder that is filled beside its place and moved there whole. Without commit(), nothing is left of it.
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
};

}  // namespace gaussid
