#pragma once

// The three forms of XQDA. Each returns the directions, scaled so that the distance between projections is Euclidean.

#include <cmath>

#include "gaussid/error.h"
#include "gaussid/xqda.h"
#include "host/learn/pairs.h"
#include "kernels/algebra/algebra.h"

namespace gaussid {

/// Training images, sorted by identity and then camera.
template <class T>
struct TrainingSet {
  std::vector<Label> labels;
  Index cols;
  /// Reads the images at those positions, shifted to near the origin.
  std::function<void(std::span<const Index>, MatrixView<T>)> read;

  Index rows() const { return std::ssize(labels); }
};

/// The mean outer products of cross-camera differences, as full matrices.
template <class T>
struct Scatters {
  Matrix<T> intra;  ///< With the ridge.
  Matrix<T> extra;
};

/// In one pass over the images, a few identities at a time.
template <class T>
Scatters<T> accumulate_scatters(Algebra<T>& algebra, const TrainingSet<T>& set, double ridge);

/// For more images than dimensions.
template <class T>
Matrix<T> xqda_by_scatters(Algebra<T>& algebra, const TrainingSet<T>& set, const XqdaOptions& options);

/// For fewer images than dimensions.
template <class T>
Matrix<T> xqda_by_gram(Algebra<T>& algebra, const TrainingSet<T>& set, const XqdaOptions& options);

/// As the published code does it. `wide` does the work that grows with the features' length.
template <class T>
Matrix<T> xqda_by_svd(Algebra<T>& wide, Algebra<double>& algebra, const TrainingSet<T>& set,
                      const XqdaOptions& options);

/// The length that a direction with ratio σ gets, where it has unit variance within identities: √(1 - min_ratio / σ).
/// If no direction separates identities, the best one is kept at unit variance.
inline double direction_weight(double ratio, const XqdaOptions& options) {
  return ratio > options.min_ratio ? std::sqrt(1 - options.min_ratio / ratio) : 1;
}

template <class T>
void factorize_intra(Algebra<T>& algebra, MatrixView<T> matrix) {
  if (!algebra.factorize(matrix)) {
    throw Error("XQDA's ridge is lost beside features this large; normalize them (--norm e-l2) or raise --ridge");
  }
}

}  // namespace gaussid
