#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "gaussid/compute.h"
#include "gaussid/error.h"
#include "gaussid/features.h"

namespace gaussid::test {

using testing::HasSubstr;

inline auto FailsWith(const std::string& words) {  // NOLINT(readability-identifier-naming): a matcher.
  return testing::ThrowsMessage<Error>(HasSubstr(words));
}

/// Whether this test program's GPU is the emulation.
bool emulated();

struct Way {
  std::string name;
  ComputeOptions compute;
};

inline std::ostream& operator<<(std::ostream& out, const Way& way) { return out << way.name; }

/// Both precisions on both devices, and every instruction set. The emulation's program has only the GPU's.
std::vector<Way> all_ways();

/// Skips a test whose GPU is missing, or fails it if GAUSSID_REQUIRE_GPU=1.
class WayTest : public testing::TestWithParam<Way> {
 protected:
  void SetUp() override;
  static const ComputeOptions& compute() { return GetParam().compute; }
  static bool exact() { return compute().precision == Precision::exact; }
};

#define GAUSSID_ON_ALL_WAYS(Suite) \
  INSTANTIATE_TEST_SUITE_P(Ways, Suite, testing::ValuesIn(all_ways()), [](const auto& way) { return way.param.name; })

/// A file that tests/oracle/make_cases.py wrote, in the folder that GAUSSID_CASES names.
std::string case_file(const std::string& name);
Matrix<float> case_matrix(const std::string& name);
std::vector<Label> case_labels(const std::string& name);

/// ‖values - expected‖ / ‖expected‖ over the whole matrix.
template <class A, class B>
double relative_error(const MatrixView<A>& values, const MatrixView<B>& expected) {
  if (values.rows() != expected.rows() || values.cols() != expected.cols()) return HUGE_VAL;
  double error = 0, size = 0;
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < values.cols(); ++j) {
      error += std::pow(static_cast<double>(values(i, j)) - expected(i, j), 2);
      size += std::pow(static_cast<double>(expected(i, j)), 2);
    }
  }
  return std::sqrt(error / size);
}

template <class T>
Matrix<T> matrix_of(std::initializer_list<std::initializer_list<T>> rows) {
  Matrix<T> matrix(std::ssize(rows), std::ssize(*rows.begin()));
  T* out = matrix.data();
  for (const auto& row : rows) out = std::copy(row.begin(), row.end(), out);
  return matrix;
}

}  // namespace gaussid::test
