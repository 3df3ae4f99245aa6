#include "host/io/new_folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include "gaussid/error.h"

namespace gaussid {

NewFolder::NewFolder(const fs::path& folder) : folder_(absolute_path(folder)) {
  if (fs::exists(folder_) && !(fs::is_directory(folder_) && fs::is_empty(folder_))) {
    throw Error(folder.string() + ": it is not empty, and is left alone; name a new or empty folder");
  }
  // Within the folder, which may be a mount point or someone's working directory, and so cannot be replaced.
  draft_ = folder_ / fmt::format(".partial-{}", getpid());
  created_ = fs::create_directories(folder_);
  fs::create_directory(draft_);
}

NewFolder::~NewFolder() {
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
  if (created_) fs::remove(folder_, ignored);
}

void NewFolder::commit() {
  const std::vector<fs::path> entries(fs::directory_iterator(draft_), {});
  for (const fs::path& entry : entries) fs::rename(entry, folder_ / entry.filename());
  created_ = false;
}

}  // namespace gaussid
