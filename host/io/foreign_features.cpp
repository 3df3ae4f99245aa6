#include "host/io/foreign_features.h"

#include <fmt/format.h>

#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/core/text.h"
#include "host/core/vectors.h"
#include "host/io/derived_rows.h"
#include "host/io/image_files.h"
#include "host/io/manifest.h"
#include "host/io/mat_matrices.h"
#include "host/io/npy.h"

namespace gaussid {
namespace {

/// The file and the variable, which may be empty, of `file.mat:variable`.
std::pair<std::string, std::string> split_variable(const std::string& path) {
  const std::size_t mark = lowercase(path).rfind(".mat:");
  if (mark == std::string::npos || fs::exists(path)) return {path, ""};
  return {path.substr(0, mark + 4), path.substr(mark + 5)};
}

std::string find_labels(const fs::path& file) {
  const fs::path folder = fs::path(absolute_path(file)).parent_path();
  for (const fs::path& name : {file.filename().replace_extension(".csv"), fs::path("images.csv")}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  std::vector<std::string> tables = list_folder(folder).files;
  std::erase_if(tables, [](const std::string& name) { return extension_of(name) != ".csv"; });
  if (tables.size() == 1) return folder / tables.front();
  throw Error(
      fmt::format("{}: features need a CSV with the columns identity and camera, and there {} beside them; "
                  "name it images.csv, or pass it with --labels",
                  file.string(), tables.empty() ? "is none" : "are several"));
}

/// MATLAB users keep images in rows or in columns; the number of labels tells which.
SharedRows open_mat(const std::string& path, Index images) {
  const auto [name, variable] = split_variable(path);
  std::vector<MatMatrix> fitting;
  std::vector<std::string> all;
  for (const MatMatrix& matrix : matrices_in_mat(name)) {
    all.push_back(fmt::format("{} ({} x {})", matrix.name, matrix.rows, matrix.cols));
    const bool wanted = variable.empty() || matrix.name == variable;
    if (wanted && (matrix.rows == images || matrix.cols == images)) fitting.push_back(matrix);
  }
  if (fitting.size() > 1) {
    throw Error(fmt::format("{}: several matrices fit the labels: {}; choose one as {}:{}", name, fmt::join(all, ", "),
                            name, fitting.front().name));
  }
  if (fitting.empty()) {
    throw Error(fmt::format("{}: the labels have {} rows, but no matrix has that many rows or columns; it holds: {}",
                            path, images, fmt::join(all, ", ")));
  }
  Matrix<float> columns = fitting.front().read_columns();
  if (fitting.front().rows != images) return std::make_shared<RowsInMemory>(std::move(columns));
  return transposed(RowsInMemory(columns));
}

void require_finite(const FeatureRows& block, const std::string& file, const std::vector<Sample>& samples) {
  parallel_ranges(block.rows(), pieces(1 << 17, block.cols()), [&](Range range) {
    const Matrix<float> values(range.count, block.cols());
    block.read(indices(range.count, range.first), values);
    for (Index i = 0; i < range.count; ++i) {
      const std::span<const float> row = values.row(i);
      if (std::isfinite(squared_norm(row))) continue;
      const auto bad = std::find_if(row.begin(), row.end(), [](float value) { return !std::isfinite(value); });
      throw Error(fmt::format("{}: row {}, column {} (counting from 0; image {}) is {}", file, range.first + i,
                              bad - row.begin(), samples[range.first + i].path,
                              std::isnan(*bad) ? "NaN" : "infinite, or too large for float32"));
    }
  });
}

}  // namespace

bool is_matrix_file(const std::string& path) {
  const std::string extension = extension_of(split_variable(path).first);
  return extension == ".npy" || extension == ".mat";
}

Dataset open_foreign_features(const std::vector<std::string>& files, std::string labels) {
  const std::string first_file = split_variable(files.front()).first;
  if (labels.empty()) labels = find_labels(first_file);
  Dataset dataset{.name = files.front(), .layout = "foreign features", .samples = read_labels(labels)};
  if (dataset.own_splits() > 0) dataset.protocol = "the split column";
  const std::string origin = absolute_path(first_file);
  for (Index i = 0; i < dataset.size(); ++i) {
    if (dataset.samples[i].path.empty()) dataset.samples[i].path = fmt::format("{}#{}", origin, i);
  }
  std::vector<SharedRows> blocks;
  for (const std::string& file : files) {
    const SharedRows block = extension_of(file) == ".npy" ? open_npy(file) : open_mat(file, dataset.size());
    if (block->rows() != dataset.size()) {
      throw Error(fmt::format("{} has {} rows, but {} has {}; they must match row for row", file, block->rows(), labels,
                              dataset.size()));
    }
    require_finite(*block, file, dataset.samples);
    dataset.kind.blocks.push_back({blocks.empty() ? 0 : length_of(dataset.kind.blocks), block->cols()});
    blocks.push_back(block);
  }
  dataset.features = side_by_side(std::move(blocks));
  return dataset;
}

}  // namespace gaussid
