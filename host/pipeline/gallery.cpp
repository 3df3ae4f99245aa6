#include "gaussid/gallery.h"

#include <fmt/core.h>

#include <cstring>

#include "host/core/stopwatch.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/evaluate/labels.h"
#include "host/io/boxes.h"
#include "host/io/frames.h"
#include "host/io/gallery_file.h"
#include "host/match/flat_index.h"
#include "host/pipeline/learning.h"
#include "host/pipeline/row_maker.h"

namespace gaussid {
namespace {

// Preparing the vectors costs as much as this many searches without it.
constexpr Index kQueriesThatRepayScreening = 4;

// Queries that are searched together, or fewer if their vectors are long.
constexpr Index kMostQueries = 4096, kMostQueryValues = Index{1} << 26;

/// The entries' text in one piece: a million Samples take longer to make than to search.
class Labels {
 public:
  void add(const GalleryEntry& entry) {
    for (const std::string_view part : {entry.path, entry.box, entry.identity, entry.camera}) {
      ends_.push_back(text_.append(part).size());
    }
  }

  GalleryEntry operator[](Index entry) const {
    if (ends_.size() == 1) return {};
    const auto part = [&](Index i) { return std::string_view(text_).substr(ends_[i], ends_[i + 1] - ends_[i]); };
    return {part(4 * entry), part(4 * entry + 1), part(4 * entry + 2), part(4 * entry + 3)};
  }

 private:
  std::string text_;
  std::vector<std::size_t> ends_{0};
};

struct Groups {
  std::vector<int> of_entry;
  int count = 0;
};

Groups identity_groups(const Labels& labels, Index size) {
  Groups groups;
  std::unordered_map<std::string_view, int> numbers;
  for (Index i = 0; i < size; ++i) {
    const std::string_view identity = labels[i].identity;
    const bool alone = identity.empty() || is_junk(identity);
    groups.of_entry.push_back(alone ? groups.count : numbers.try_emplace(identity, groups.count).first->second);
    groups.count = std::max(groups.count, groups.of_entry.back() + 1);
  }
  return groups;
}

}  // namespace

struct Gallery::State {
  std::string name = "the gallery";
  Model model;
  Matrix<float> vectors;
  Labels labels;
  std::optional<FlatIndex> index;  ///< If Euclidean distance ranks as the model's does.

  void prepare(Index queries) {
    require_searchable(vectors);
    if (!ranks_as_euclidean(model.distance)) return;
    for (Index i = 0; model.distance == Distance::cosine && i < vectors.rows(); ++i) {
      if (squared_norm(vectors.row(i)) == 0) return;  // Its cosine has a rule of its own.
      scale_to_unit(vectors.row(i));
    }
    index.emplace(vectors, queries >= kQueriesThatRepayScreening);
  }

  const Groups& groups() const {
    std::call_once(grouped_, [&] { groups_ = identity_groups(labels, vectors.rows()); });
    return groups_;
  }

  void find(Matrix<float> queries, std::deque<BestMatches>& best, const ComputeOptions& compute) const {
    if (index) {
      for (Index q = 0; model.distance == Distance::cosine && q < queries.rows(); ++q) scale_to_unit(queries.row(q));
      index->search(queries, best, compute);
      return;
    }
    std::vector<std::string> identities(vectors.rows());
    for (Index i = 0; i < vectors.rows(); ++i) identities[i] = labels[i].identity;
    model_distances(model, std::move(queries), Matrix<float>::copy_of(vectors), identities, compute)
        ->for_each_row([&](Index query, std::span<float> row) {
          for (Index i = 0; i < std::ssize(row); ++i) best[query].offer(i, row[i], [&] { return row[i]; });
        });
  }

  /// From what find() ranked by.
  float own_distance(double found) const {
    if (index && model.distance == Distance::euclidean) return static_cast<float>(std::sqrt(found));
    return static_cast<float>(index && model.distance == Distance::cosine ? found / 2 : found);
  }

 private:
  mutable std::once_flag grouped_;
  mutable Groups groups_;
};

void validate(const SearchOptions& options) {
  if (options.top < 1) throw OptionError(fmt::format("top is {}, but must be at least 1", options.top));
  if (options.threshold && std::isnan(*options.threshold)) throw OptionError("threshold must be a number");
}

Gallery::Gallery(const std::filesystem::path& file, Index queries) {
  auto state = std::make_shared<State>();
  GalleryFile stored(file, GalleryFile::kRead);
  state->name = file;
  state->model = stored.model();
  state->vectors = Matrix<float>(stored.size(), state->model.length());
  Index row = 0;
  stored.for_each_entry([&](const GalleryEntry& entry) {
    const std::span<float> vector = state->vectors.row(row++);
    if (entry.vector.size() != vector.size_bytes()) throw Error(state->name + ": its vectors do not fit its model");
    std::memcpy(vector.data(), entry.vector.data(), vector.size_bytes());
    state->labels.add(entry);
  });
  stored.commit();
  state->prepare(queries);
  state_ = std::move(state);
}

Gallery::Gallery(Model model, Matrix<float> vectors, std::span<const Sample> samples, Index queries) {
  if (vectors.cols() != model.length()) {
    throw Error(fmt::format("the vectors have {} values, and the model's {}", vectors.cols(), model.length()));
  }
  if (!samples.empty() && std::ssize(samples) != vectors.rows()) {
    throw Error(fmt::format("there are {} vectors, but {} samples", vectors.rows(), samples.size()));
  }
  auto state = std::make_shared<State>();
  state->model = std::move(model);
  state->vectors = std::move(vectors);
  for (const Sample& sample : samples)
    state->labels.add({sample.path, box_text(sample.box), sample.identity, sample.camera});
  state->prepare(queries);
  state_ = std::move(state);
}

const Model& Gallery::model() const { return state_->model; }
Index Gallery::size() const { return state_->vectors.rows(); }
ConstFloatRows Gallery::vectors() const { return state_->vectors; }

Sample Gallery::sample(Index entry) const {
  if (entry < 0 || entry >= size()) throw Error(fmt::format("{} has no entry {}", state_->name, entry));
  return state_->labels[entry].sample();
}

std::vector<std::vector<Neighbor>> Gallery::nearest(ConstFloatRows vectors, const SearchOptions& options,
                                                    const ComputeOptions& compute) const {
  validate(options);
  if (vectors.cols() != model().length()) {
    throw Error(fmt::format("the queries have {} values, and the vectors in {} have {}", vectors.cols(), state_->name,
                            model().length()));
  }
  require_searchable(vectors);
  std::vector<std::vector<Neighbor>> neighbors(vectors.rows());
  if (size() == 0) return neighbors;
  const Groups* groups = options.by_identity ? &state_->groups() : nullptr;
  const Index count = std::min<Index>(options.top, groups != nullptr ? groups->count : size());
  for (Index first = 0; first < vectors.rows(); first += kMostQueries) {
    const ConstFloatRows part = vectors.row_range(first, std::min(kMostQueries, vectors.rows() - first));
    std::deque<BestMatches> best;
    for (Index q = 0; q < part.rows(); ++q)
      best.emplace_back(count, groups != nullptr ? groups->of_entry : std::span<const int>());
    state_->find(Matrix<float>::copy_of(part), best, compute);
    for (Index q = 0; q < part.rows(); ++q) {
      for (const auto& [found, entry] : best[q].entries()) {
        const float distance = state_->own_distance(found);
        if (options.threshold && distance > static_cast<float>(*options.threshold)) break;
        neighbors[first + q].push_back({entry, distance});
      }
    }
  }
  return neighbors;
}

Search Gallery::search(const Dataset& queries, const SearchOptions& options, const ComputeOptions& compute) const {
  validate(options);
  if (size() == 0) throw Error(state_->name + " has no images; enroll some first");
  Search search{
      .gallery = state_->name, .gallery_images = size(), .settings = settings_of(model()), .options = options};
  const FrameOrder order(queries, indices(queries.size()));
  const RowMaker maker(order.dataset(), model().input, &model(), compute, queries.size());
  maker.describe_in(search.record);
  std::vector<QueryResult> results(queries.size());
  std::map<Index, std::string> unreadable;
  std::mutex mutex;
  const Index most = std::min(kMostQueries, pieces(kMostQueryValues, maker.length()));
  for (Index first = 0; first < queries.size(); first += most) {
    const std::span<const Index> samples = order.samples().subspan(first, std::min(most, queries.size() - first));
    const Matrix<float> vectors(std::ssize(samples), maker.length());
    const Stopwatch watch;
    maker.for_each_batch(vectors.rows(), [&](Index, Range rows) {
      for (const auto& [row, message] :
           maker.make(samples.subspan(rows.first, rows.count), vectors.row_range(rows.first, rows.count))) {
        maker.notice("skipped " + message);
        const std::lock_guard lock(mutex);
        unreadable[samples[rows.first + row]] = message;
      }
    });
    search.record.seconds[queries.images ? "extract" : "project"] += watch.seconds();
    const Timed timed(search.record.seconds["search"]);
    const std::vector<std::vector<Neighbor>> found = nearest(vectors, options, compute);
    for (Index q = 0; q < vectors.rows(); ++q) {
      QueryResult& result = results[samples[q]];
      result.query = queries.samples[samples[q]];
      for (const Neighbor& neighbor : found[q]) result.matches.push_back({sample(neighbor.entry), neighbor.distance});
    }
  }
  for (Index i = 0; i < queries.size(); ++i) {
    if (!unreadable.contains(i)) search.results.push_back(std::move(results[i]));
  }
  if (search.results.empty()) throw Error(queries.name + ": no image could be read");
  for (const auto& [sample, message] : unreadable) search.unreadable.push_back(message);
  search.record.skipped = std::ssize(unreadable) + queries.skipped;
  return search;
}

}  // namespace gaussid
