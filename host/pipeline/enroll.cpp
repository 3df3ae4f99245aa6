#include <fmt/core.h>

#include <cstring>
#include <set>
#include <unordered_map>

#include "gaussid/gallery.h"
#include "host/core/stopwatch.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/evaluate/labels.h"
#include "host/io/boxes.h"
#include "host/io/file.h"
#include "host/io/frames.h"
#include "host/io/gallery_file.h"
#include "host/io/manifest.h"
#include "host/match/flat_index.h"
#include "host/pipeline/row_maker.h"

namespace gaussid {
namespace {

// Rows are saved when either is reached: a kill then costs little, and so do the disk's flushes.
constexpr double kSecondsPerSave = 0.5;
constexpr Index kValuesPerSave = Index{8} << 20;

constexpr Index kLookupsPerTransaction = 20'000;

/// The devices and the sizes of batches differ by less than this share of a vector's length.
constexpr double kRounding = 1e-3;

bool same_but_for_rounding(std::string_view stored, std::span<const float> vector) {
  std::vector<float> difference(vector.size());
  if (stored.size() != vector.size_bytes()) return false;
  std::memcpy(difference.data(), stored.data(), stored.size());
  add_scaled(difference, -1, vector);
  return squared_norm(std::span(difference)) <= kRounding * kRounding * squared_norm(vector);
}

Error has_another_model(const fs::path& gallery) {
  return Error(gallery.string() +
               " was made with another model; leave out --model to use its own, or enroll into a new file");
}

/// Brings a dataset's rows into a gallery, in short transactions.
class Enroller {
 public:
  Enroller(fs::path gallery, const Dataset& dataset, const Model& model, std::string identity, Enrollment& result)
      : gallery_(std::move(gallery)),
        dataset_(dataset),
        model_(model),
        identity_(std::move(identity)),
        result_(result) {}

  /// The samples that need a vector, each path and box once.
  std::vector<Index> wanted() {
    std::vector<Index> samples = distinct_samples();
    if (!dataset_.images) return samples;
    // Before the images are read, so that one that changes meanwhile is read again next time.
    stamps_.resize(dataset_.size());
    parallel_ranges(dataset_.size(), 256, [&](Range range) {
      for (Index i = range.first; i < range.end(); ++i) stamps_[i] = dataset_.images->stamp(dataset_.samples[i].path);
    });
    if (GalleryFile::is_blank(gallery_)) return samples;
    GalleryFile file(gallery_, GalleryFile::kRead);
    Index looked_up = 0;
    std::erase_if(samples, [&](Index i) {
      if (++looked_up % kLookupsPerTransaction == 0) {
        file.commit();
        file.begin(GalleryFile::kRead);
      }
      const std::optional<GalleryEntry> held = file.find(dataset_.samples[i]);
      const bool same = held && stamps_[i] != 0 && held->stamp == stamps_[i] && has_labels(*held, labeled(i, held));
      result_.unchanged += same ? 1 : 0;
      return same;
    });
    result_.images = file.size();
    return samples;
  }

  /// From any thread. Batches are saved in order, so that the entries' order does not depend on the threads.
  void add(Index batch, std::span<const Index> samples, Matrix<float> vectors, RowMaker::Unreadable unreadable) {
    const std::lock_guard lock(mutex_);
    waiting_values_ += vectors.rows() * vectors.cols();
    waiting_.emplace(batch, Batch{samples, std::move(vectors), std::move(unreadable)});
    if (!file_ || waiting_values_ > kValuesPerSave || since_save_.seconds() > kSecondsPerSave) save();
  }

  void save() {
    bool begun = false;
    for (; waiting_.contains(next_batch_); ++next_batch_) {
      const Batch batch = std::move(waiting_.extract(next_batch_).mapped());
      waiting_values_ -= batch.vectors.rows() * batch.vectors.cols();
      for (Index row = 0; row < batch.vectors.rows(); ++row) {
        if (const auto gap = batch.unreadable.find(row); gap != batch.unreadable.end()) {
          unreadable_[batch.samples[row]] = gap->second;
          continue;
        }
        if (!std::exchange(begun, true)) begin();
        put(batch.samples[row], batch.vectors.row(row));
      }
    }
    if (!begun) return;
    file_->commit();
    result_.images = file_->size();
    since_save_ = {};
  }

  /// By sample.
  const std::map<Index, std::string>& unreadable() const { return unreadable_; }

 private:
  struct Batch {
    std::span<const Index> samples;
    Matrix<float> vectors;
    RowMaker::Unreadable unreadable;
  };

  std::vector<Index> distinct_samples() const {
    std::unordered_map<std::string, Index> first_of;
    first_of.reserve(dataset_.size());
    std::vector<Index> samples;
    for (Index i = 0; i < dataset_.size(); ++i) {
      const auto [first, fresh] = first_of.try_emplace(row_name(dataset_.samples[i]), i);
      const std::string &earlier = dataset_.samples[first->second].identity, &own = dataset_.samples[i].identity;
      if (fresh) {
        samples.push_back(i);
      } else if (identity_.empty() && !own.empty() && own != earlier) {
        throw Error(
            fmt::format("{} is listed both as '{}' and as '{}'; keep one of the two", first->first, earlier, own));
      }
    }
    result_.unchanged += dataset_.size() - std::ssize(samples);
    return samples;
  }

  /// A label that the input lacks stays as the gallery has it.
  Sample labeled(Index sample, const std::optional<GalleryEntry>& held) const {
    Sample row = dataset_.samples[sample];
    if (!identity_.empty()) row.identity = identity_;
    if (held && row.identity.empty()) row.identity = held->identity;
    if (held && row.camera.empty()) row.camera = held->camera;
    return row;
  }

  static bool has_labels(const GalleryEntry& entry, const Sample& sample) {
    return entry.identity == sample.identity && entry.camera == sample.camera;
  }

  void begin() {
    if (file_) return file_->begin(GalleryFile::kWrite);
    GalleryFile& file = file_.emplace(gallery_, GalleryFile::kCreate);
    if (!file.has_model()) return file.create(model_);
    // Another process may have made the gallery since this one looked.
    if (file.model_id() != id_of(model_)) throw has_another_model(gallery_);
  }

  void put(Index sample, std::span<const float> vector) {
    const std::optional<GalleryEntry> held = file_->find(dataset_.samples[sample]);
    const Sample row = labeled(sample, held);
    if (held && has_labels(*held, row) && same_but_for_rounding(held->vector, vector)) {
      ++result_.unchanged;
      return;
    }
    // One such entry would fail every search.
    if (model_.method == Method::prototypes && !with_prototypes_.contains(row.identity)) {
      throw Error(
          fmt::format("{}: the model has no prototypes of the identity '{}'; train it on all who are to be enrolled, "
                      "or use another method",
                      row_name(row), row.identity));
    }
    ++(held ? result_.updated : result_.added);
    file_->put(row, stamps_.empty() ? 0 : stamps_[sample], vector);
  }

  fs::path gallery_;
  const Dataset& dataset_;
  const Model& model_;
  const std::set<std::string_view> with_prototypes_{model_.prototypes.identities.begin(),
                                                    model_.prototypes.identities.end()};
  std::string identity_;
  Enrollment& result_;
  std::vector<std::uint64_t> stamps_;
  std::optional<GalleryFile> file_;
  std::mutex mutex_;
  std::map<Index, Batch> waiting_;
  Index next_batch_ = 0, waiting_values_ = 0;
  Stopwatch since_save_;
  std::map<Index, std::string> unreadable_;
};

Model first_model(const Dataset& dataset, const EnrollOptions& options, const ComputeOptions& compute,
                  JobRecord& record) {
  Recipe recipe = options.recipe;
  // A mean would be that of whatever is enrolled first, which may be one image, or one person.
  if (recipe.method == Method::none && !recipe.norm &&
      norm_of(recipe, kind_of(dataset, recipe.descriptor)) == Norm::e_l2) {
    recipe.norm = Norm::l2;
  }
  std::vector<Member> members = members_of(dataset);
  for (Member& member : members) {
    if (!options.identity.empty()) member.identity = options.identity;
  }
  // Unreadable images are named when they are enrolled.
  ComputeOptions quiet = compute;
  quiet.monitor.on_notice = nullptr;
  Training training = train(dataset, std::move(members), recipe, {quiet, true});
  record.seconds = training.record.seconds;
  record.notes = training.record.notes;
  if (recipe.method == Method::none && dataset.kind.model_id.empty()) {
    record.notes.emplace_back(
        "the gallery's model only normalizes; one from gaussid train matches better, with shorter vectors");
  }
  return std::move(training.model);
}

/// Lists the unreadable images beside the gallery, in place of an earlier list.
void write_skipped(const fs::path& gallery, const std::string& text, JobRecord& record) {
  const std::string list = gallery.string() + ".skipped.csv";
  const bool ours = !fs::exists(list) || read_start(list, 11) == "path,reason";
  if (ours && text.empty()) {
    std::error_code ignored;
    fs::remove(list, ignored);
  } else if (ours) {
    replace_file(list, text);
    record.notes.push_back("unreadable images are listed in " + list);
  }
}

}  // namespace

Enrollment enroll(const fs::path& gallery, const Dataset& dataset, const EnrollOptions& options,
                  const ComputeOptions& compute) {
  const std::string identity(trimmed(options.identity));
  if (identity.empty()) require_one_spelling({dataset.samples});
  Enrollment result;
  std::optional<Model> own;
  const bool blank = GalleryFile::is_blank(gallery);
  if (options.model == nullptr) {
    own = blank ? first_model(dataset, options, compute, result.record) : gallery_model(gallery);
  } else if (!blank && GalleryFile(gallery, GalleryFile::kRead).model_id() != id_of(*options.model)) {
    throw has_another_model(gallery);
  }
  const Model& model = own ? *own : *options.model;

  const Stopwatch watch;
  Enroller enroller(gallery, dataset, model, identity, result);
  const FrameOrder order(dataset, enroller.wanted());
  const RowMaker maker(order.dataset(), model.input, &model, compute, std::ssize(order.samples()));
  maker.describe_in(result.record);
  maker.for_each_batch(std::ssize(order.samples()), [&](Index batch, Range range) {
    const std::span<const Index> samples = order.samples().subspan(range.first, range.count);
    Matrix<float> vectors(range.count, maker.length());
    RowMaker::Unreadable unreadable = maker.make(samples, vectors);
    for (const auto& [row, message] : unreadable) maker.notice("skipped " + message);
    require_searchable(vectors);
    enroller.add(batch, samples, std::move(vectors), std::move(unreadable));
  });
  enroller.save();
  if (result.images == 0 || result.added + result.updated + result.unchanged == 0) {
    throw Error(dataset.name + ": no image could be read");
  }
  for (const auto& [sample, message] : enroller.unreadable()) result.unreadable.push_back(message);
  write_skipped(gallery, skipped_csv(dataset.samples, enroller.unreadable()), result.record);
  result.record.skipped = std::ssize(result.unreadable) + dataset.skipped;
  result.record.seconds["enroll"] = watch.seconds();
  return result;
}

}  // namespace gaussid
