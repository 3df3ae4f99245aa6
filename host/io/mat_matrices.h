#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gaussid/matrix.h"

namespace gaussid {

/// A real matrix in a MATLAB file, with more than one row and column.
struct MatMatrix {
  std::string name;
  Index rows, cols;
  std::function<Matrix<float>()> read_columns;  ///< A row for each of its columns, as MATLAB stores it.
};

/// Of a file of version 5 to 7.3.
std::vector<MatMatrix> matrices_in_mat(const std::string& path);

}  // namespace gaussid
