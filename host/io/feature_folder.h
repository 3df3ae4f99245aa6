#pragma once

// A feature folder: features.npy, images.csv, meta.json, and skipped.csv if an image was unreadable.

#include <map>
#include <mutex>
#include <optional>

#include "gaussid/dataset.h"
#include "host/core/parallel.h"
#include "host/io/folder_draft.h"

namespace gaussid {

/// A feature folder's place among the shards of a job.
struct ShardInfo {
  Shard shard;      ///< Its index is below its count.
  std::string job;  ///< The same for all shards of one list of images.
};

struct StoredFeatures {
  Dataset dataset;
  ShardInfo place;
};

bool is_feature_folder(const std::string& folder);

/// Reads all rows once, to check them against the stored checksum.
StoredFeatures open_feature_folder(const std::string& folder);

/// Whether the folder holds an extraction that is under way or was interrupted.
bool has_unfinished_extraction(const std::string& folder);

/// Writes a feature folder in batches, from any thread and in any order. Nothing that was in the folder changes before
/// commit(). The draft outlives a failure, and a later writer takes over each batch whose key and rows are still right.
class FeatureWriter {
 public:
  /// The rows are those `samples` of the dataset.
  FeatureWriter(const std::string& folder, const Dataset& dataset, Range samples, FeatureKind kind, Index cols,
                ShardInfo place);
  ~FeatureWriter();
  FeatureWriter(const FeatureWriter&) = delete;
  FeatureWriter& operator=(const FeatureWriter&) = delete;

  /// Whether the draft has this batch from a run with the same `key`, a checksum of all that decides its rows.
  bool reuse(Index batch, std::span<const Index> rows, std::uint64_t key);

  /// `unreadable` has the messages of the rows, counted in the batch, that are to be left out.
  void write(Index batch, std::span<const Index> rows, std::uint64_t key, ConstFloatRows values,
             const std::map<Index, std::string>& unreadable);

  Index skipped() const { return std::ssize(unreadable_); }

  void commit();

 private:
  Index offset_of(Index row) const;
  std::uint64_t record_checksums(std::span<const Index> rows, ConstFloatRows values);
  void close_gaps() const;

  FolderDraft draft_;
  const Dataset& dataset_;
  Range samples_;
  FeatureKind kind_;
  Index cols_;
  ShardInfo place_;
  std::optional<File> journal_;  ///< Closed by commit().
  File features_;
  std::vector<std::uint64_t> row_checksums_;
  std::mutex mutex_;
  std::map<Index, std::string> unreadable_;
};

}  // namespace gaussid
