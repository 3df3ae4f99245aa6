#include "host/core/vectors.h"
#include "host/io/boxes.h"
#include "host/io/feature_folder.h"
#include "host/io/feature_format.h"
#include "host/io/manifest.h"
#include "host/io/npy.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

namespace format = feature_format;

std::vector<std::uint64_t> row_checksums(const FeatureRows& features) {
  std::vector<std::uint64_t> rows(features.rows());
  parallel_ranges(features.rows(), pieces(1 << 17, features.cols()), [&](Range range) {
    const Matrix<float> values(range.count, features.cols());
    features.read(indices(range.count, range.first), values);
    for (Index i = 0; i < range.count; ++i) rows[range.first + i] = format::row_checksum(values.row(i));
  });
  return rows;
}

std::string checksum_of(const Dataset& dataset, std::span<const std::uint64_t> rows, bool with_boxes) {
  format::FolderChecksum sum;
  for (Index i = 0; i < dataset.size(); ++i) {
    sum.add(rows[i], with_boxes ? row_name(dataset.samples[i]) : dataset.samples[i].path);
  }
  return sum.text();
}

void restore_splits(const Json& splits, Dataset& dataset) {
  if (dataset.own_splits() > 0) {
    dataset.protocol = "the split column";
    return;
  }
  for (const Json& split : splits) {
    const auto& digits = split.get_ref<const std::string&>();
    if (std::ssize(digits) != dataset.size()) throw OptionError("a split does not have a role for each row");
    for (Index i = 0; i < dataset.size(); ++i) {
      dataset.samples[i].roles += static_cast<char>(format::kRoleDigits.find(digits[i]));
    }
  }
}

}  // namespace

bool is_feature_folder(const std::string& folder) {
  const std::string meta = kFeatureDraft.current_file(folder, format::kMeta);
  return fs::is_regular_file(meta) && read_start(meta, 256).find(format::kName) != std::string::npos;
}

bool has_unfinished_extraction(const std::string& folder) { return fs::exists(fs::path(folder) / kFeatureDraft.draft); }

StoredFeatures open_feature_folder(const std::string& folder) {
  const std::string meta_path = kFeatureDraft.current_file(folder, format::kMeta);
  return reading_json(meta_path, [&] {
    const Json meta = Json::parse(read_file(meta_path));
    check_format(meta, folder, format::kName, format::kVersion);
    StoredFeatures stored{{.name = folder,
                           .layout = "feature folder",
                           .protocol = meta.at("protocol"),
                           .multi_shot = meta.at("multi_shot"),
                           .features = open_npy(kFeatureDraft.current_file(folder, format::kFeatures)),
                           .kind = feature_kind_from(meta.at("settings")),
                           .skipped = meta.at("skipped")},
                          {{meta.at("shard").at("index"), meta.at("shard").at("count")}, meta.at("shard").at("job")}};
    Dataset& dataset = stored.dataset;
    std::vector<std::uint64_t> rows;
    parallel_for(2, [&](Index part) {
      if (part == 0) dataset.samples = read_labels(kFeatureDraft.current_file(folder, format::kImages));
      if (part == 1) rows = row_checksums(*dataset.features);
    });
    if (dataset.size() != dataset.features->rows()) {
      throw Error(fmt::format("{}: {} has {} rows, but {} has {}", folder, format::kFeatures, dataset.features->rows(),
                              format::kImages, dataset.size()));
    }
    const bool with_boxes = meta.at("format_version") != format::kVersionWithoutBoxes;
    if (dataset.features->cols() != length_of(dataset.kind.blocks) ||
        meta.at("checksum") != checksum_of(dataset, rows, with_boxes)) {
      throw Error(
          fmt::format("{}: {} or the paths or boxes in {} changed after they were written; extract again, or remove {} "
                      "to use them as foreign features",
                      folder, format::kFeatures, format::kImages, format::kMeta));
    }
    restore_splits(meta.at("splits"), dataset);
    return stored;
  });
}

}  // namespace gaussid
