#include <fmt/core.h>

#include <atomic>

#include "host/core/stopwatch.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/io/boxes.h"
#include "host/io/feature_folder.h"
#include "host/io/frames.h"
#include "host/io/kinds.h"
#include "host/pipeline/row_maker.h"

namespace gaussid {
namespace {

/// Names a list of images the same way on every machine that works on a shard of it, wherever it is mounted.
std::string job_name(const Dataset& dataset) {
  std::uint64_t sum = 0;
  for (const Sample& sample : dataset.samples) {
    sum = checksum(sample.identity, checksum(file_name(row_name(sample)), sum));
  }
  return fmt::format("{:016x}", sum);
}

std::uint64_t batch_key(const Dataset& dataset, std::span<const Index> samples, std::uint64_t settings) {
  std::uint64_t key = settings;
  for (const Index sample : samples) {
    const Sample& row = dataset.samples[sample];
    key = checksum(row_name(row), key + dataset.images->stamp(row.path));
  }
  return key;
}

}  // namespace

void validate(const Shard& shard) {
  if (shard.count < 1 || shard.index < 0 || shard.index > shard.count) {
    throw OptionError(
        fmt::format("{}/{} is not a shard I/N with N at least 1 and I from 0 to N", shard.index, shard.count));
  }
}

Extraction extract(const Dataset& dataset, const fs::path& folder, const ExtractOptions& options,
                   const ComputeOptions& compute) {
  const Stopwatch watch;
  validate(options.shard);
  const auto [index, count] = options.shard;
  if (count > dataset.size())
    throw Error(fmt::format("{} has {} images, too few for {} shards", dataset.name, dataset.size(), count));
  const Range samples = even_piece(dataset.size(), count, index % count);
  const Model* model = options.model;
  if (model != nullptr && options.descriptor) {
    require_descriptor(model->input, "the model", *options.descriptor);
  }
  const FeatureKind kind = model != nullptr ? compact_kind(*model) : kind_of(dataset, options.descriptor);
  const FrameOrder order(dataset, indices(samples.count, samples.first));
  const RowMaker maker(order.dataset(), kind, model, compute, samples.count);
  Extraction result{.cols = maker.length()};
  maker.describe_in(result.record);
  const std::uint64_t settings =
      checksum(fmt::format("{} {} {}", GAUSSID_VERSION, settings_text(kind), result.record.way));

  FeatureWriter writer(folder, dataset, samples, kind, maker.length(), {{index % count, count}, job_name(dataset)});
  std::atomic<Index> resumed = 0;
  maker.for_each_batch(samples.count, [&](Index batch, Range range) {
    const std::span<const Index> batch_samples = order.samples().subspan(range.first, range.count);
    std::vector<Index> rows(batch_samples.begin(), batch_samples.end());
    for (Index& row : rows) row -= samples.first;
    // Stored features are quick to go through again, and have no stamps.
    const std::uint64_t key = dataset.images ? batch_key(dataset, batch_samples, settings) : 0;
    if (dataset.images && writer.reuse(batch, rows, key)) {
      resumed += range.count;
      return;
    }
    const Matrix<float> values(range.count, maker.length());
    const RowMaker::Unreadable unreadable = maker.make(batch_samples, values);
    for (const auto& [row, message] : unreadable) maker.notice("skipped " + message);
    writer.write(batch, rows, key, values, unreadable);
  });
  if (writer.skipped() == samples.count) throw Error(dataset.name + ": no image could be read");
  writer.commit();

  result.rows = samples.count - writer.skipped();
  result.resumed = resumed;
  result.record.skipped = writer.skipped();
  result.record.seconds["extract"] = watch.seconds();
  return result;
}

}  // namespace gaussid
