#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gaussid/matrix.h"

struct matvar_t;
struct _mat_t;  // NOLINT(bugprone-reserved-identifier): matio's name.

namespace gaussid {

/// A variable of a MATLAB file, or a part of one. A use that does not fit its type throws Error, naming it.
class MatValue {
 public:
  MatValue(std::shared_ptr<matvar_t> value, std::string name) : value_(std::move(value)), name_(std::move(name)) {}

  Index size() const;
  MatValue cell(Index index) const;
  MatValue field(Index index) const;
  std::vector<Index> whole_numbers() const;
  std::string text() const;
  /// The matrix, with its columns as the rows if `transposed`.
  Matrix<float> matrix(bool transposed) const;

 private:
  MatValue part(matvar_t* part) const;
  template <class Visit>
  void visit_numbers(const Visit& visit) const;

  std::shared_ptr<matvar_t> value_;
  std::string name_;
};

/// Version 5 to 7.3.
class MatFile {
 public:
  struct MatrixInfo {
    std::string name;
    Index rows, cols;
  };

  explicit MatFile(std::string path);

  /// The variables that are real matrices with more than one row and column.
  std::vector<MatrixInfo> matrices() const;
  MatValue read(const std::string& variable) const;

 private:
  std::string path_;
  std::shared_ptr<_mat_t> file_;
};

}  // namespace gaussid
