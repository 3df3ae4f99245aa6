#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/io/mat_matrices.h"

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
  /// A row for each column.
  Matrix<float> columns() const;

 private:
  MatValue part(matvar_t* part) const;
  template <class Visit>
  void visit_numbers(const Visit& visit) const;

  std::shared_ptr<matvar_t> value_;
  std::string name_;
};

class MatFile {
 public:
  explicit MatFile(std::string path);

  std::vector<MatMatrix> matrices() const;
  MatValue read(const std::string& variable) const;

 private:
  std::string path_;
  std::shared_ptr<_mat_t> file_;
};

}  // namespace gaussid
