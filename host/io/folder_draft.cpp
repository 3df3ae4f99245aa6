#include "host/io/folder_draft.h"

#include <algorithm>

#include "gaussid/error.h"
#include "host/io/image_files.h"

namespace gaussid {
namespace {

constexpr const char* kLock = ".gaussid.lock";

/// A meta.json goes last, so that whoever finds it finds all that it describes.
void move_contents(const fs::path& from, const fs::path& to) {
  std::vector<fs::directory_entry> entries(fs::directory_iterator(from), {});
  std::partition(entries.begin(), entries.end(),
                 [](const fs::directory_entry& entry) { return entry.path().filename() != "meta.json"; });
  for (const fs::directory_entry& entry : entries) {
    const fs::path target = to / entry.path().filename();
    if (entry.is_directory() && fs::is_directory(target)) {
      move_contents(entry, target);
    } else {
      fs::rename(entry, target);
    }
  }
}

}  // namespace

std::string DraftNames::current_file(const fs::path& folder, const fs::path& name) const {
  const fs::path moving = folder / committed / name;
  return fs::exists(moving) ? moving : folder / name;
}

bool is_unused(const fs::path& folder, const DraftNames& own) {
  // Of other kinds' drafts, only an extraction's is worth keeping.
  for (const std::string_view name : {kFeatureDraft.draft, kFeatureDraft.committed, kScoreDraft.committed,
                                      kFusedDraft.committed, kNewDraft.committed}) {
    if (name != own.draft && name != own.committed && fs::exists(folder / name)) return false;
  }
  FolderEntries entries = list_folder(folder);
  std::erase(entries.folders, "lost+found");
  return entries.files.empty() && entries.folders.empty();
}

FolderDraft::Lock::Lock(fs::path folder) : folder_(std::move(folder)) {
  if (fs::exists(folder_) && !fs::is_directory(folder_)) {
    throw Error(folder_.string() + ": it is a file, and is left alone; name a new or empty folder");
  }
  created_ = fs::create_directories(folder_);
  if (!file_.emplace(File::open_for_writing(folder_ / kLock)).try_lock()) {
    throw Error(folder_.string() + ": another process is writing it");
  }
}

FolderDraft::Lock::~Lock() {
  std::error_code ignored;
  fs::remove(folder_ / kLock, ignored);
  file_.reset();
  if (created_) fs::remove(folder_, ignored);  // Only if it is empty.
}

FolderDraft::FolderDraft(const fs::path& folder, Kind kind, const std::function<void()>& check)
    : kind_(kind), folder_(folder), draft_(folder / kind_.names.draft), lock_(folder) {
  if (check) check();
  finish_commit();
  if (!kind_.resumable) fs::remove_all(draft_);
  fs::create_directory(draft_);
}

FolderDraft::FolderDraft(const fs::path& folder) : FolderDraft(folder, {kNewDraft}) {
  // Only now, since a commit that was cut short has filled the folder.
  if (!is_unused(folder, kNewDraft)) {
    throw Error(folder.string() + ": it is not empty, and is left alone; name a new or empty folder");
  }
}

FolderDraft::~FolderDraft() {
  std::error_code ignored;
  if (!kind_.resumable) fs::remove_all(draft_, ignored);
}

void FolderDraft::commit() const {
  File::open(draft_).sync();
  fs::rename(draft_, folder_ / kind_.names.committed);
  File::open(folder_).sync();
  finish_commit();
}

void FolderDraft::finish_commit() const {
  const fs::path committed = folder_ / kind_.names.committed;
  if (!fs::exists(committed)) return;
  if (kind_.make_way != nullptr) kind_.make_way(folder_, committed);
  move_contents(committed, folder_);
  File::open(folder_).sync();
  fs::remove_all(committed);
}

}  // namespace gaussid
