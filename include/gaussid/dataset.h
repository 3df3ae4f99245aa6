#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "gaussid/compute.h"
#include "gaussid/features.h"
#include "gaussid/image.h"

namespace gaussid {

/// What an image does in a split; it may do several things.
enum Role : std::uint8_t {
  kTrain = 1,
  kQuery = 2,
  kGallery = 4,
  kQueryPool = 8,  ///< Averaged into the queries of a multi-query evaluation.
};

struct Sample {
  std::string path;
  std::string identity;    ///< Empty if unknown; "-1" is junk.
  std::string camera;      ///< Empty if unknown.
  std::string roles;       ///< One byte of Role bits for each of the dataset's own splits.
  std::optional<Box> box;  ///< Set if the image is this part of the file.
  std::string pairing;     ///< A list's `sample` column, by which fusion pairs probes. Empty if there is none.
};

/// Any thread may call it.
class ImageSource {
 public:
  virtual ~ImageSource() = default;
  /// Throws ImageError, naming the image.
  virtual Image read(const std::string& path) const = 0;
  /// That part of the image, clipped to it. Throws ImageError, naming the image.
  virtual Image read_box(const std::string& path, const Box& box) const;
  /// Changes whenever the image may have.
  virtual std::uint64_t stamp(const std::string& path) const = 0;
};

/// Part `index` of `count` consecutive parts. 0/N and N/N are the same part, so jobs may count from 0 or from 1.
struct Shard {
  int index = 0;
  int count = 1;
};

void validate(const Shard& shard);

/// Labeled images, or the stored features of such images.
struct Dataset {
  std::string name;      ///< For messages: the path that was given.
  std::string layout;    ///< How it was read, such as "Market-1501".
  std::string protocol;  ///< Its own splits, in words; empty if it has none.
  bool multi_shot = false;
  std::vector<Sample> samples;

  std::shared_ptr<const ImageSource> images;    ///< Either this,
  std::shared_ptr<const FeatureRows> features;  ///< or this, a row per sample,
  FeatureKind kind;                             ///< with this.
  Index skipped = 0;                            ///< Unreadable images that the stored features lack.

  Index size() const { return std::ssize(samples); }
  /// A sample's image, cut to its box. Throws ImageError, naming the image.
  Image image(Index sample) const;
  Index own_splits() const { return samples.empty() ? 0 : std::ssize(samples.front().roles); }
};

struct DatasetOptions {
  std::string protocol;          ///< Among a benchmark's own; empty for its default.
  bool multi_query = false;      ///< Also list Market-1501's gt_bbox.
  std::filesystem::path labels;  ///< The CSV for .npy or .mat files. Default: the one beside them.
  bool partial_shards = false;   ///< Accept some of a job's shards without the rest.
};

/// Opens images, folders, CSV lists and feature folders as one dataset, in order. The shards of one job are joined,
/// and several .npy or .mat files are the blocks of one set of foreign features.
Dataset open_dataset(const std::vector<std::filesystem::path>& inputs, const DatasetOptions& options = {});

/// An image in one split. Its labels are the split's own: a splits file may number identities anew in each.
struct Member {
  Index sample = 0;
  std::string identity, camera;
};

struct Split {
  std::vector<Member> train, query, gallery, query_pool;
};

struct Protocol {
  std::string description;
  std::vector<Split> splits;
};

/// How to split a dataset that has no splits of its own. Setting any of these but the seed replaces those it has.
struct SplitOptions {
  std::optional<int> trials;             ///< Default: 10.
  std::optional<double> train_fraction;  ///< Of the identities. Default: 0.5.
  std::optional<int>
      train_per_identity;    ///< Instead, each identity's first images train and enroll, and the rest query.
  std::string query_camera;  ///< Default: the first of two cameras, or all of more.
  std::uint64_t seed = 0;
};

void validate(const SplitOptions& options);

Protocol make_protocol(const Dataset& dataset, const SplitOptions& options = {});

/// As make_protocol, but without random splits: where nothing else says so, all images train, with no description.
Protocol training_protocol(const Dataset& dataset, const SplitOptions& options = {});

/// Makes these the dataset's own splits.
void adopt(Dataset& dataset, const Protocol& protocol);

struct SplitDataset {
  Dataset dataset;
  Protocol protocol;
};

/// Reads torchreid's splits.json. Its paths are relative to the input folder, or name rows of the input's features.
SplitDataset open_with_splits(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& splits,
                              const DatasetOptions& options = {});

void save_splits(const Dataset& dataset, const Protocol& protocol, const std::filesystem::path& file);

}  // namespace gaussid
