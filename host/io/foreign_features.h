#pragma once

#include "gaussid/dataset.h"

namespace gaussid {

/// Whether the path is a .npy or .mat file, or `file.mat:variable`.
bool is_matrix_file(const std::string& path);

/// Each file is one block. Without `labels`, the CSV is the one of the first file's name, or images.csv, or the only
/// one beside it.
Dataset open_foreign_features(const std::vector<std::string>& files, std::string labels);

}  // namespace gaussid
