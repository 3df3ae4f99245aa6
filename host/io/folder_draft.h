#pragma once

// How every output folder is written. The new contents are drafted in a hidden subfolder, since the folder itself may
// be a mount point or someone's working directory. Renaming that subfolder is the one step at which they replace the
// old ones; they then move up one by one, and the next writer finishes what a crash cut short.

#include <optional>

#include "host/io/file.h"

namespace gaussid {

/// The hidden subfolders of one kind of output.
struct DraftNames {
  const char *draft, *committed;

  /// Where readers find a file of the folder's newest whole version.
  std::string current_file(const fs::path& folder, const fs::path& name) const;
};

inline constexpr DraftNames kFeatureDraft{".partial", ".committed"};
inline constexpr DraftNames kScoreDraft{".scores.partial", ".scores.committed"};
inline constexpr DraftNames kFusedDraft{".fusing", ".fusing.committed"};
inline constexpr DraftNames kNewDraft{".new.partial", ".new.committed"};

/// Whether a folder holds nothing but hidden clutter, and what an interrupted writer of that kind left.
bool is_unused(const fs::path& folder, const DraftNames& own);

/// Keeps other writers of any kind out of a folder while it lives. Without commit(), the folder stays as it was.
class FolderDraft {
 public:
  struct Kind {
    DraftNames names;
    /// Called before the committed files move up, and again after a crash, to remove what must not stay beside them.
    void (*make_way)(const fs::path& folder, const fs::path& committed) = nullptr;
    /// Whether to take over an interrupted writer's draft, and to leave this one behind unless discard() is called.
    bool resumable = false;
  };

  /// `check` is called under the lock, before anything changes, to throw Error if the folder is not ours to write.
  FolderDraft(const fs::path& folder, Kind kind, const std::function<void()>& check = {});
  /// For a folder that must be new or empty.
  explicit FolderDraft(const fs::path& folder);
  ~FolderDraft();

  const fs::path& path() const { return draft_; }

  /// First close what make_way removes: NFS cannot remove a folder in which a deleted file is open.
  void commit() const;
  void discard() { kind_.resumable = false; }

 private:
  /// A file and not the folder itself, whose lock other machines would not see. Creates the folder if need be, and
  /// takes it away again if it stays empty.
  class Lock {
   public:
    explicit Lock(fs::path folder);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    fs::path folder_;
    bool created_ = false;
    std::optional<File> file_;
  };

  void finish_commit() const;

  Kind kind_;
  fs::path folder_, draft_;
  Lock lock_;
};

}  // namespace gaussid
