#pragma once

// The geometry of symmetric positive definite matrices, batched over all cores.
//
// A batch has a row per matrix, which holds its n x n values; T is float or double, as in logm<float>(batch). A pole,
// or either side of a distance, may be a single matrix that serves the whole batch. A matrix that is not finite, not
// symmetric or, where that is needed, not positive definite throws Error with its index.

#include <vector>

#include "gaussid/matrix.h"

namespace gaussid::spd {

template <class T>
using Batch = MatrixView<const T>;

template <class T>
Matrix<T> logm(Batch<T> matrices);
template <class T>
Matrix<T> expm(Batch<T> symmetric);
template <class T>
Matrix<T> sqrtm(Batch<T> matrices);
template <class T>
Matrix<T> powm(Batch<T> matrices, double exponent);

/// P^½ log(P^-½ X P^-½) P^½: the affine-invariant (AIRM) logarithmic map at the pole P.
template <class T>
Matrix<T> log_map(Batch<T> pole, Batch<T> matrices);
/// Its inverse.
template <class T>
Matrix<T> exp_map(Batch<T> pole, Batch<T> tangents);

/// ‖log(A^-½ B A^-½)‖, for each pair.
template <class T>
std::vector<T> airm_distance(Batch<T> a, Batch<T> b);
/// ‖log A - log B‖, for each pair.
template <class T>
std::vector<T> log_euclidean_distance(Batch<T> a, Batch<T> b);

/// The Karcher mean, as a batch of one.
template <class T>
Matrix<T> airm_mean(Batch<T> matrices);
template <class T>
Matrix<T> log_euclidean_mean(Batch<T> matrices);

}  // namespace gaussid::spd
