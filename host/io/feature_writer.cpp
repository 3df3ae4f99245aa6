// Each batch has a fixed place in the draft's features and in its journal. A journal entry holds the batch's key and a
// checksum of its rows, so it needs no ordering of writes: whatever a crash tore simply fails to match.

#include "host/io/boxes.h"
#include "host/io/feature_folder.h"
#include "host/io/feature_format.h"
#include "host/io/manifest.h"
#include "host/io/npy.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

namespace format = feature_format;

constexpr const char* kJournal = "journal";

struct JournalEntry {
  std::uint64_t key = 0, rows = 0;
};

/// Calls visit(range) for the stretches of `rows` that are consecutive in the file.
void for_each_run(std::span<const Index> rows, const std::function<void(Range)>& visit) {
  for (Index first = 0, end = 1; first < std::ssize(rows); first = end++) {
    while (end < std::ssize(rows) && rows[end] == rows[end - 1] + 1) ++end;
    visit({first, end - first});
  }
}

void make_way(const fs::path& folder, const fs::path& committed) {
  fs::remove(committed / kJournal);
  // An empty list stands for none, and takes an earlier run's away.
  if (fs::exists(committed / format::kSkipped) && fs::is_empty(committed / format::kSkipped)) {
    for (const fs::path& place : {folder, committed}) fs::remove(place / format::kSkipped);
  }
}

void check_destination(const std::string& folder, const Shard& shard) {
  if (!is_feature_folder(folder)) {
    if (is_unused(folder, kFeatureDraft)) return;
    throw Error(folder +
                ": it holds something other than gaussid's features, and is left alone; name a new or empty folder");
  }
  const Json meta = Json::parse(read_file(kFeatureDraft.current_file(folder, format::kMeta)), nullptr, false);
  if (meta.is_discarded()) return;
  reading_json(folder, [&] {
    check_format(meta, folder, format::kName, format::kVersion);
    const Json& held = meta.at("shard");
    if (shard.count == 1 || (held.at("index") == shard.index && held.at("count") == shard.count)) return;
    throw Error(fmt::format("{}: it holds shard {}/{}; give each shard a folder of its own, such as features/part-{}",
                            folder, held.at("index").dump(), held.at("count").dump(), shard.index));
  });
}

/// Writes a long text in pieces.
class TextFile {
 public:
  explicit TextFile(const fs::path& path) : file_(File::open_for_writing(path)) { file_->resize(0); }

  std::string& text() {
    if (text_.size() > 1 << 20) flush();
    return text_;
  }

  void close() {
    flush();
    file_->sync();
    file_.reset();
  }

 private:
  void flush() {
    file_->write(written_, text_);
    written_ += std::ssize(text_);
    text_.clear();
  }

  std::optional<File> file_;
  std::string text_;
  Index written_ = 0;
};

}  // namespace

FeatureWriter::FeatureWriter(const std::string& folder, const Dataset& dataset, Range samples, FeatureKind kind,
                             Index cols, ShardInfo place)
    : draft_(folder, {kFeatureDraft, make_way, /*resumable=*/true}, [&] { check_destination(folder, place.shard); }),
      dataset_(dataset),
      samples_(samples),
      kind_(std::move(kind)),
      cols_(cols),
      place_(std::move(place)),
      journal_(File::open_for_writing(draft_.path() / kJournal)),
      features_(File::open_for_writing(draft_.path() / format::kFeatures)),
      row_checksums_(samples.count) {}

FeatureWriter::~FeatureWriter() {
  std::error_code ignored;
  if (fs::is_empty(draft_.path() / kJournal, ignored)) draft_.discard();
}

Index FeatureWriter::offset_of(Index row) const { return kNpyHeaderBytes + row * cols_ * Index{sizeof(float)}; }

std::uint64_t FeatureWriter::record_checksums(std::span<const Index> rows, ConstFloatRows values) {
  std::vector<std::uint64_t> sums(rows.size());
  for (Index i = 0; i < values.rows(); ++i) sums[i] = row_checksums_[rows[i]] = format::row_checksum(values.row(i));
  return checksum(sums.data(), sums.size() * sizeof(std::uint64_t));
}

bool FeatureWriter::reuse(Index batch, std::span<const Index> rows, std::uint64_t key) {
  JournalEntry entry;
  if (journal_->read_some(batch * Index{sizeof entry}, &entry, sizeof entry) == 0 || entry.key != key) return false;
  const Matrix<float> values(std::ssize(rows), cols_);
  bool whole = true;
  for_each_run(rows, [&](Range run) {
    const Index bytes = offset_of(run.count) - offset_of(0);
    whole = whole && features_.read_some(offset_of(rows[run.first]), &values(run.first, 0), bytes) == bytes;
  });
  return whole && record_checksums(rows, values) == entry.rows;
}

void FeatureWriter::write(Index batch, std::span<const Index> rows, std::uint64_t key, ConstFloatRows values,
                          const std::map<Index, std::string>& unreadable) {
  for_each_run(rows, [&](Range run) {
    const Index offset = offset_of(rows[run.first]), bytes = offset_of(run.count) - offset_of(0);
    features_.write(offset, &values(run.first, 0), bytes);
    // A short stretch shares its pages with rows that are yet to come.
    if (run.count == values.rows() || bytes > 1 << 16) features_.start_flush(offset, bytes);
  });
  const JournalEntry entry{key, record_checksums(rows, values)};
  // A batch with a gap gets no entry: doing it again finds the gap again.
  if (unreadable.empty()) journal_->write(batch * Index{sizeof entry}, &entry, sizeof entry);
  const std::lock_guard lock(mutex_);
  for (const auto& [row, message] : unreadable) unreadable_[rows[row]] = message;
}

/// Moves rows down over those of unreadable images.
void FeatureWriter::close_gaps() const {
  if (unreadable_.empty()) return;
  const Index piece = pieces(1 << 20, cols_);
  const Matrix<float> buffer(piece, cols_);
  Index kept = unreadable_.begin()->first;
  for (auto gap = unreadable_.begin(); gap != unreadable_.end();) {
    const Index first = gap->first + 1, end = ++gap == unreadable_.end() ? samples_.count : gap->first;
    for (Index row = first; row < end; row += piece) {
      const Index count = std::min(piece, end - row), bytes = offset_of(count) - offset_of(0);
      features_.read(offset_of(row), buffer.data(), bytes);
      features_.write(offset_of(kept), buffer.data(), bytes);
      kept += count;
    }
  }
}

void FeatureWriter::commit() {
  const fs::path& draft = draft_.path();
  TextFile images(draft / format::kImages), skipped(draft / format::kSkipped), meta(draft / format::kMeta);
  const auto samples = std::span(dataset_.samples).subspan(samples_.first, samples_.count);
  const bool boxes = has_boxes(samples);
  write_labels(
      samples, [&](std::string_view line) { images.text() += line; },
      [&](Index row) { return !unreadable_.contains(row); });
  skipped.text() = skipped_csv(samples, unreadable_);
  format::FolderChecksum sum;
  std::vector<std::string> splits(dataset_.own_splits());
  for (Index row = 0; row < samples_.count; ++row) {
    if (unreadable_.contains(row)) continue;
    const Sample& sample = samples[row];
    sum.add(row_checksums_[row], row_name(sample));
    for (std::size_t s = 0; s < splits.size(); ++s) splits[s] += format::kRoleDigits[sample.roles[s]];
  }
  const Index rows = samples_.count - this->skipped();
  meta.text() = to_text({{"format", format::kName},
                         {"format_version", boxes ? format::kVersion : format::kVersionWithoutBoxes},
                         {"settings", to_json(kind_)},
                         {"rows", rows},
                         {"columns", cols_},
                         {"skipped", this->skipped() + dataset_.skipped},
                         {"checksum", sum.text()},
                         {"shard", {{"index", place_.shard.index}, {"count", place_.shard.count}, {"job", place_.job}}},
                         {"protocol", dataset_.protocol},
                         {"multi_shot", dataset_.multi_shot},
                         {"splits", splits}});
  for (TextFile* file : {&images, &skipped, &meta}) file->close();

  // Last, since a failure after rows have moved costs the next run those rows.
  close_gaps();
  features_.write(0, npy_header(rows, cols_));
  features_.resize(offset_of(rows));
  features_.sync();
  journal_.reset();
  draft_.commit();
}

}  // namespace gaussid
