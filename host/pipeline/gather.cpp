#include "host/pipeline/gather.h"

#include <fmt/core.h>

#include "host/core/quotas.h"
#include "host/core/stopwatch.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/io/derived_rows.h"
#include "host/io/npy.h"
#include "host/pipeline/row_maker.h"

namespace gaussid {
namespace {

/// Descriptors past this go to a temporary file.
Index bytes_kept_in_memory() {
  static const Index kBytes = usable_memory_bytes() / 5;
  return kBytes;
}

}  // namespace

std::vector<Index> samples_of(std::span<const Member> members) {
  std::vector<Index> samples;
  for (const Member& member : members) samples.push_back(member.sample);
  return samples;
}

void Gatherer::note(const std::string& text) {
  if (std::count(record_.notes.begin(), record_.notes.end(), text) == 0) record_.notes.push_back(text);
}

void Gatherer::admit(const Dataset& dataset) {
  if (dataset.skipped > 0 && !job_.skip_unreadable) {
    throw Error(fmt::format(
        "{} lacks {}, listed in skipped.csv; replace the files and extract again, or pass --skip-unreadable",
        dataset.name, counted(dataset.skipped, "unreadable image")));
  }
  record_.skipped += dataset.skipped;
}

std::vector<Index> Gatherer::make_rows(const Dataset& dataset, const FeatureKind& kind, const Model* model,
                                       const std::vector<Member>& members, FloatRows matrix, const File* file) {
  const Timed timed(seconds(dataset.images ? "extract" : "project"));
  const std::vector<Index> samples = samples_of(members);
  const RowMaker maker(dataset, kind, model, job_.compute, std::ssize(samples));
  maker.describe_in(record_);
  std::vector<Index> readable = indices(std::ssize(samples));
  std::mutex mutex;
  maker.for_each_batch(std::ssize(samples), [&](Index, Range range) {
    const Matrix<float> buffer(file != nullptr ? range.count : 0, maker.length());
    const FloatRows rows = file != nullptr ? FloatRows(buffer) : matrix.row_range(range.first, range.count);
    for (const auto& [row, message] : maker.make(std::span(samples).subspan(range.first, range.count), rows)) {
      if (!job_.skip_unreadable) throw Error(message + "; replace the file or pass --skip-unreadable");
      readable[range.first + row] = -1;
      const std::lock_guard lock(mutex);
      if (!skipped_.insert(message).second) continue;
      ++record_.skipped;
      maker.notice("skipped " + message);
    }
    const Index row_bytes = maker.length() * Index{sizeof(float)};
    if (file != nullptr) file->write(range.first * row_bytes, rows.data(), range.count * row_bytes);
  });
  std::erase(readable, -1);
  return readable;
}

std::shared_ptr<const FeatureRows> Gatherer::features(const Dataset& dataset, const FeatureKind& kind,
                                                      std::vector<Member>& members) {
  if (dataset.features) return selected_rows(dataset.features, samples_of(members));
  const Index count = std::ssize(members), length = length_of(kind.blocks);
  std::optional<File> file;
  if (count * length * Index{sizeof(float)} > bytes_kept_in_memory()) file.emplace(File::scratch());
  Matrix<float> matrix(file ? 0 : count, length);
  std::vector<Index> readable = make_rows(dataset, kind, nullptr, members, matrix, file ? &*file : nullptr);
  members = picked(members, readable);
  return selected_rows(
      file ? rows_in_file(std::move(*file), {count, length}) : std::make_shared<RowsInMemory>(std::move(matrix)),
      std::move(readable));
}

Matrix<float> Gatherer::vectors(const Dataset& dataset, const Model& model, std::vector<Member>& members) {
  Matrix<float> all(std::ssize(members), model.length());
  const std::vector<Index> readable = make_rows(dataset, model.input, &model, members, all, nullptr);
  if (readable.size() == members.size()) return all;
  members = picked(members, readable);
  Matrix<float> kept(std::ssize(readable), all.cols());
  RowsInMemory(all).read(readable, kept);
  return kept;
}

}  // namespace gaussid
