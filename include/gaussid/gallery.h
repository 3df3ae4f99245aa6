#pragma once

// Enrolled images in one SQLite file, and the search for those nearest to a query.

#include <limits>

#include "gaussid/pipeline.h"

namespace gaussid {

struct EnrollOptions {
  /// For a new gallery. An existing one keeps its model, and refuses another.
  const Model* model = nullptr;
  /// How a new gallery without `model` learns one from the images. The default needs no labels.
  Recipe recipe{.method = Method::none};
  std::string identity;  ///< If set, that of all the images, in place of their own.
};

struct Enrollment {
  Index added = 0;
  Index updated = 0;                    ///< Were there, with other pixels or labels.
  Index unchanged = 0;                  ///< Were there already.
  Index images = 0;                     ///< In the gallery afterwards.
  std::vector<std::string> unreadable;  ///< A message for each image that was left out.
  JobRecord record;
};

/// Adds images or their stored features to a gallery, which it creates if need be. An entry is its path and its box.
/// It saves as it goes, so a second call after a failure does only the rest. Others may search and enroll meanwhile.
Enrollment enroll(const std::filesystem::path& gallery, const Dataset& dataset, const EnrollOptions& options = {},
                  const ComputeOptions& compute = {});

/// Removes the entries of image files, of all files below folders, or of single boxes ("frame.jpg [10,20,48,128]").
/// Returns how many there were. Throws Error, and removes nothing, if a name matches no entry.
Index remove_images(const std::filesystem::path& gallery, std::span<const std::string> names);

/// As remove_images, for all entries of those identities.
Index remove_identities(const std::filesystem::path& gallery, std::span<const std::string> identities);

/// The entries in the order of their enrollment. Like loading, it checks each of them for damage.
std::vector<Sample> list_gallery(const std::filesystem::path& gallery);

Model gallery_model(const std::filesystem::path& gallery);

/// Whether the file is an SQLite database, even a damaged one.
bool is_gallery_file(const std::filesystem::path& file);

struct SearchOptions {
  int top = 10;
  /// One match for each identity: its nearest image. An image without an identity stands for itself.
  bool by_identity = false;
  std::optional<double> threshold;  ///< Matches farther than this are left out.
};

void validate(const SearchOptions& options);

struct Neighbor {
  Index entry = 0;     ///< For Gallery::sample.
  float distance = 0;  ///< The model's own.
};

struct Match {
  Sample sample;
  float distance = 0;
};

struct QueryResult {
  Sample query;
  std::vector<Match> matches;  ///< Nearest first.

  /// Nothing lies within the threshold.
  bool unknown() const { return matches.empty(); }
};

struct Search {
  std::string gallery;  ///< Its name.
  Index gallery_images = 0;
  Model settings;  ///< Without its arrays.
  SearchOptions options;
  std::vector<QueryResult> results;     ///< For the queries that could be read, in order.
  std::vector<std::string> unreadable;  ///< A message for each of the others.
  JobRecord record;
};

/// A gallery in memory, which later changes to its file do not reach. Any thread may search it, and copies share it.
/// Searches are exact, and equal distances come in the order of the entries.
class Gallery {
 public:
  /// How many queries are to come tells whether it pays to prepare the vectors for quick searches.
  static constexpr Index kManyQueries = std::numeric_limits<Index>::max();

  explicit Gallery(const std::filesystem::path& file, Index queries = kManyQueries);

  /// Of the model's compact vectors. `samples` has one for each, or is empty.
  Gallery(Model model, Matrix<float> vectors, std::span<const Sample> samples = {}, Index queries = kManyQueries);

  const Model& model() const;
  Index size() const;
  Sample sample(Index entry) const;
  ConstFloatRows vectors() const;

  /// For images or their stored features. Throws Error if none of them can be read.
  Search search(const Dataset& queries, const SearchOptions& options = {}, const ComputeOptions& compute = {}) const;

  /// For compact vectors, as embed() and Extractor make them: the neighbors of each, nearest first.
  std::vector<std::vector<Neighbor>> nearest(ConstFloatRows vectors, const SearchOptions& options = {},
                                             const ComputeOptions& compute = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace gaussid
