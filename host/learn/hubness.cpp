#include "host/learn/hubness.h"

#include "host/core/vectors.h"
#include "kernels/algebra/algebra.h"
#include "kernels/nearest.h"

namespace gaussid {

std::vector<Index> cohort_rows(Index images) {
  constexpr Index kLargestCohort = 4096;
  if (images == 0) throw Error("hubness needs training images");
  return spread_indices(images, kLargestCohort);
}

Hubness make_hubness(double strength, Matrix<float> cohort) {
  for (Index i = 0; i < cohort.rows(); ++i) scale_to_unit(cohort.row(i));
  return {strength, std::move(cohort)};
}

void push_out_hubs(const Hubness& hubness, FloatRows vectors) {
  constexpr Index kNeighbors = 10;
  if (hubness.strength == 0) return;
  for (Index i = 0; i < vectors.rows(); ++i) scale_to_unit(vectors.row(i));
  const Matrix<float> negated_cosines(vectors.rows(), hubness.cohort.rows());
  make_cpu_algebra<float>()->multiply(-1, vectors, kPlain, hubness.cohort, kTransposed, 0, negated_cosines);
  std::vector<int> nearest(std::min(kNeighbors, hubness.cohort.rows()));
  for (Index i = 0; i < vectors.rows(); ++i) {
    find_nearest(negated_cosines.row(i), nearest);
    const double sum = -sum_of(std::ssize(nearest), [&](Index k) { return negated_cosines(i, nearest[k]); });
    scale(vectors.row(i), std::exp(hubness.strength * sum / static_cast<double>(nearest.size())));
  }
}

}  // namespace gaussid
