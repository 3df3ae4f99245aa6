#include "gaussid/spd.h"

#include "host/core/random.h"
#include "host/core/vectors.h"
#include "kernels/algebra/algebra.h"
#include "kernels/spd/spectral.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

using Doubles = MatrixView<const double>;

/// f of each matrix, by LAPACK.
Matrix<double> by_lapack(Doubles batch, const std::function<double(double, Index)>& function) {
  const auto algebra = make_cpu_algebra<double>();
  const Index n = spd::side_of(batch.cols());
  Matrix<double> result(batch.rows(), batch.cols());
  for (Index m = 0; m < batch.rows(); ++m) {
    const Matrix<double> vectors = Matrix<double>::copy_of(Doubles(&batch(m, 0), n, n));
    const std::vector<double> values = algebra->diagonalize(vectors);
    const Matrix<double> scaled = Matrix<double>::copy_of(vectors);
    for (Index i = 0; i < n; ++i) scale(scaled.row(i), function(values[i], i));
    algebra->multiply(1, vectors, kTransposed, scaled, kPlain, 0, {&result(m, 0), n, n});
  }
  return result;
}

Matrix<double> random_spd(Index count, Index n, double condition, std::uint64_t seed = 0) {
  Random random(seed);
  const Matrix<double> symmetric(count, n * n);
  std::generate_n(symmetric.data(), count * n * n, [&] { return random.uniform(-1, 1); });
  return by_lapack(symmetric, [&](double, Index i) {
    return 3 * std::pow(condition, i < 2 ? -static_cast<double>(i) : random.uniform(-1, 0));
  });
}

template <class T>
class Spd : public testing::Test {
 protected:
  static constexpr bool kSingle = std::is_same_v<T, float>;
  static constexpr double kTolerance = kSingle ? 1e-4 : 1e-10;

  static Matrix<T> random(Index count, Index n, double condition, std::uint64_t seed = 0) {
    return Matrix<T>::copy_of(random_spd(count, n, condition, seed));
  }
};

using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(Spd, Precisions);

TYPED_TEST(Spd, FunctionsMatchLapackAtEverySize) {
  using T = TypeParam;
  for (const Index n : {1, 2, 3, 8, 13, 32, 64, 130}) {
    const Matrix<T> x = this->random(n > 100 ? 2 : 19, n, 200);
    const auto expected = [&](double (*f)(double)) {
      return by_lapack(Matrix<double>::copy_of(x), [f](double v, Index) { return f(v); });
    };
    EXPECT_LT(relative_error(spd::logm<T>(x), expected(std::log)), this->kTolerance) << n;
    EXPECT_LT(relative_error(spd::expm<T>(x), expected(std::exp)), this->kTolerance) << n;
    EXPECT_LT(relative_error(spd::sqrtm<T>(x), expected(std::sqrt)), this->kTolerance) << n;
    EXPECT_LT(relative_error(spd::powm<T>(x, -1), expected([](double v) { return 1 / v; })), this->kTolerance) << n;
  }
}

TYPED_TEST(Spd, LogarithmHoldsAtTheLargestConditionAndAnyScale) {
  using T = TypeParam;
  for (const double unit : {1e-25, 1.0, 1e25}) {
    const Matrix<T> x = this->random(9, 12, this->kSingle ? 3e6 : 1e11);
    for (Index m = 0; m < x.rows(); ++m) scale(x.row(m), unit);
    const auto expected = by_lapack(Matrix<double>::copy_of(x), [](double v, Index) { return std::log(v); });
    EXPECT_LT(relative_error(spd::logm<T>(x), expected), 1e-5) << unit;
  }
}

TYPED_TEST(Spd, RepeatedAndDecoupledEigenvaluesAreOrdinary) {
  using T = TypeParam;
  const T e = std::exp(T{1}), third = std::log(T{3}) / 2;
  const auto x = matrix_of<T>({{e, 0, 0, 0, e, 0, 0, 0, e}, {2, 1, 0, 1, 2, 0, 0, 0, 1}, {1, 0, 0, 0, 2, 1, 0, 1, 2}});
  const auto logs = matrix_of<T>({{1, 0, 0, 0, 1, 0, 0, 0, 1},
                                  {third, third, 0, third, third, 0, 0, 0, 0},
                                  {0, 0, 0, 0, third, third, 0, third, third}});
  EXPECT_LT(relative_error(spd::logm<T>(x), logs), this->kTolerance);
  EXPECT_EQ(squared_norm(spd::logm<T>(matrix_of<T>({{1, 0, 0, 1}})).row(0)), 0);
}

TYPED_TEST(Spd, MapsAreInversesAndAgreeWithTheDistance) {
  using T = TypeParam;
  const Matrix<T> x = this->random(21, 6, 50), poles = this->random(21, 6, 20, 1);
  for (const Index count : {1, 21}) {
    const auto pole = poles.row_range(0, count);
    const Matrix<T> tangents = spd::log_map<T>(pole, x);
    EXPECT_LT(relative_error(spd::exp_map<T>(pole, tangents), x), this->kTolerance);
    for (Index m = 0; m < x.rows(); ++m) scale(tangents.row(m), 0.5);
    const std::vector<T> whole = spd::airm_distance<T>(x, pole),
                         half = spd::airm_distance<T>(pole, spd::exp_map<T>(pole, tangents));
    for (Index m = 0; m < x.rows(); ++m) EXPECT_NEAR(2 * half[m] / whole[m], 1, this->kTolerance);
  }
}

TYPED_TEST(Spd, DistancesAndMeansOfCommutingMatricesAreThoseOfTheirLogarithms) {
  using T = TypeParam;
  const auto x = matrix_of<T>({{1, 0, 0, 4}, {9, 0, 0, 16}}), mean = matrix_of<T>({{3, 0, 0, 8}});
  const double distance = std::hypot(std::log(9), std::log(4));
  EXPECT_NEAR(spd::airm_distance<T>(x.row_range(0, 1), x)[1], distance, this->kTolerance);
  EXPECT_NEAR(spd::log_euclidean_distance<T>(x.row_range(0, 1), x)[1], distance, this->kTolerance);
  EXPECT_LT(relative_error(spd::airm_mean<T>(x), mean), this->kTolerance);
  EXPECT_LT(relative_error(spd::log_euclidean_mean<T>(x), mean), this->kTolerance);
}

TYPED_TEST(Spd, TangentsAtTheKarcherMeanSumToZero) {
  using T = TypeParam;
  for (const double condition : {10.0, 1e6}) {
    const Matrix<T> x = this->random(40, 7, condition);
    const Matrix<T> tangents = spd::log_map<T>(spd::airm_mean<T>(x), x);
    const std::vector<double> mean = mean_row(tangents);
    EXPECT_LT(std::sqrt(squared_norm(std::span(mean)) / squared_norm(tangents.row(0))), this->kTolerance) << condition;
  }
}

TYPED_TEST(Spd, NamesTheFaultyMatrix) {
  using T = TypeParam;
  const Matrix<T> x = this->random(700, 3, 10);
  x(613, 4) = -1;
  EXPECT_THAT([&] { spd::logm<T>(x); }, FailsWith("matrix 613 is not positive definite"));
  EXPECT_THAT([&] { spd::airm_mean<T>(x); }, FailsWith("matrix 613 is not positive definite"));
  x(40, 1) += 1;
  EXPECT_THAT([&] { spd::expm<T>(x); }, FailsWith("matrix 40 is not symmetric"));
  x(2, 0) = NAN;
  EXPECT_THAT([&] { spd::sqrtm<T>(x); }, FailsWith("matrix 2 holds a value that is not finite"));
  EXPECT_THAT([&] { spd::expm<T>(matrix_of<T>({{1000}})); }, FailsWith("too large"));
  EXPECT_THAT([&] { spd::logm<T>(x.col_range(0, 5)); }, FailsWith("square"));
}

TEST(Spectral, GivesEachMatrixItsOwnResultOnEveryInstructionSet) {
  const Matrix<double> x = random_spd(21, 9, 1e4), expected = by_lapack(x, [](double v, Index) { return std::log(v); });
  for (const InstructionSet set : instruction_sets()) {
    const spd::Spectral log{.instruction_set = set};
    const Matrix<double> together = spd::applied(log, x);
    EXPECT_LT(relative_error(together, expected), 1e-11);
    for (Index m = 0; m < x.rows(); ++m)
      EXPECT_EQ(relative_error(spd::applied(log, x.row_range(m, 1)), together.row_range(m, 1)), 0);
  }
}

}  // namespace
}  // namespace gaussid::test
