#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/learn/lanczos.h"
#include "host/learn/xqda_forms.h"

namespace gaussid {
namespace {

constexpr Index kBatchRows = 2048;

/// The next batch, which ends with an identity.
Range batch_from(std::span<const Label> labels, Index first) {
  Index end = std::min(first + kBatchRows, std::ssize(labels));
  while (end < std::ssize(labels) && labels[end].identity == labels[end - 1].identity) ++end;
  return {first, end - first};
}

}  // namespace

// Over all cross-camera pairs the sum is Σ (n - n_camera) x xᵀ - s sᵀ + Σ s_camera s_cameraᵀ, for sums s of images.
// A camera with one image needs no sum of its own: its term joins that image's.
template <class T>
Scatters<T> accumulate_scatters(Algebra<T>& algebra, const TrainingSet<T>& set, double ridge) {
  const CrossCameraPairs pairs(set.labels);
  std::vector<Index> sum_of_camera(pairs.camera.sizes.size());
  Index sum_count = 1;
  for (std::size_t c = 0; c < sum_of_camera.size(); ++c) sum_of_camera[c] = pairs.camera.sizes[c] > 1 ? sum_count++ : 0;
  const Matrix<double> sums(sum_count, set.cols);  // Row 0 is the sum of all images.

  Scatters<T> result{{set.cols, set.cols}, {set.cols, set.cols}};
  const auto held_intra = algebra.hold(result.intra), held_extra = algebra.hold(result.extra);
  for (Range batch = batch_from(set.labels, 0); batch.count > 0; batch = batch_from(set.labels, batch.end())) {
    const Matrix<T> rows(batch.count, set.cols);
    set.read(indices(batch.count, batch.first), rows);
    const Matrix<T> weighted = Matrix<T>::copy_of(rows);
    for (Index i = 0; i < batch.count; ++i) {
      const Index camera = pairs.camera.group_of[batch.first + i], own_sum = sum_of_camera[camera];
      add_scaled(sums.row(0), 1, rows.row(i));
      if (own_sum > 0) add_scaled(sums.row(own_sum), 1, rows.row(i));
      const Index partners = set.rows() - (own_sum > 0 ? pairs.camera.sizes[camera] : 0);
      scale(weighted.row(i), std::sqrt(static_cast<double>(partners) / pairs.extra_count));
    }
    algebra.add_gram(1, weighted, kTransposed, result.extra);

    const Contrasts contrasts(std::span(set.labels).subspan(batch.first, batch.count));
    contrasts.rotate_rows<T>(rows);
    Index kept = 0;
    for (Index i = 0; i < batch.count; ++i) {
      if (contrasts.weights[i] == 0) continue;
      scale(rows.row(i), std::sqrt(contrasts.weights[i] / pairs.intra_count));
      copy(rows.row_range(i, 1), weighted.row_range(kept++, 1));
    }
    algebra.add_gram(1, weighted.row_range(0, kept), kTransposed, result.intra);
  }
  const Matrix<T> rounded_sums = Matrix<T>::copy_of(sums);
  const auto share = static_cast<T>(1 / pairs.extra_count);
  algebra.add_gram(-share, rounded_sums.row_range(0, 1), kTransposed, result.extra);
  algebra.add_gram(share, rounded_sums.row_range(1, sum_count - 1), kTransposed, result.extra);
  algebra.fetch(result.intra);
  algebra.fetch(result.extra);

  parallel_for(set.cols, [&](Index i) {
    add_scaled(result.extra.row(i).first(i + 1), -pairs.intra_count / pairs.extra_count, result.intra.row(i));
    result.intra(i, i) += static_cast<T>(ridge);
  });
  symmetrize<T>(result.intra);
  symmetrize<T>(result.extra);
  return result;
}

// With intra = R Rᵀ, the directions are R⁻ᵀ times the eigenvectors of R⁻¹ extra R⁻ᵀ.
template <class T>
Matrix<T> xqda_by_scatters(Algebra<T>& algebra, const TrainingSet<T>& set, const XqdaOptions& options) {
  const Scatters<T> scatters = accumulate_scatters(algebra, set, options.ridge);
  const auto held_intra = algebra.hold(scatters.intra), held_extra = algebra.hold(scatters.extra);
  factorize_intra<T>(algebra, scatters.intra);
  const auto whitened_extra = [&](MatrixView<T> rows) {
    algebra.divide(rows, scatters.intra, kPlain);
    copy<T>(algebra.product(rows, kPlain, scatters.extra, kPlain), rows);
    algebra.divide(rows, scatters.intra, kTransposed);
  };
  EigenPairs<T> found =
      leading_eigenpairs<T>(algebra, {set.cols, whitened_extra, {}}, options.min_ratio, options.components);
  algebra.divide(found.vectors, scatters.intra, kPlain);
  for (Index i = 0; i < found.vectors.rows(); ++i)
    scale(found.vectors.row(i), direction_weight(found.values[i], options));
  return std::move(found.vectors);
}

template Scatters<double> accumulate_scatters(Algebra<double>&, const TrainingSet<double>&, double);
template Matrix<float> xqda_by_scatters(Algebra<float>&, const TrainingSet<float>&, const XqdaOptions&);
template Matrix<double> xqda_by_scatters(Algebra<double>&, const TrainingSet<double>&, const XqdaOptions&);

}  // namespace gaussid
