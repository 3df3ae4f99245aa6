// XQDA through the Gram matrix. The projections u = X w of the training images solve H L u = σ u, where L is the
// Laplacian of the pairs of different identities and H = X (intra + λ)⁻¹ Xᵀ.
//
// In the basis of Contrasts, X splits into rows Z with intra = ZᵀZ and free rows M. By Woodbury's identity
//   (ZᵀZ + λ)⁻¹ (Zᵀa + Mᵀb) = (Zᵀt + Mᵀb) / λ,  for  t = (ZZᵀ + λ)⁻¹ (λa - ZMᵀb),
// and Z times that is a - t. So H costs one Cholesky factorization, in place in the Gram matrix.

#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/learn/lanczos.h"
#include "host/learn/xqda_forms.h"

namespace gaussid {
namespace {

template <class T>
class GramForm {
 public:
  GramForm(Algebra<T>& algebra, const TrainingSet<T>& set, double ridge)
      : algebra_(algebra),
        ridge_(ridge),
        contrasts_(set.labels),
        order_(contrasts_.put_weighted_first()),
        pairs_(picked(set.labels, order_)),
        within_(std::count_if(contrasts_.weights.begin(), contrasts_.weights.end(), [](double w) { return w > 0; })),
        free_(set.rows() - within_),
        rows_(set.rows(), set.cols),
        gram_(set.rows(), set.rows()) {
    for (const double weight : contrasts_.weights) {
      unscale_.push_back(static_cast<T>(weight > 0 ? std::sqrt(pairs_.intra_count / weight) : 1));
    }
    set.read(order_, rows_);
    contrasts_.rotate_rows<T>(rows_);
    parallel_for(within_, [&](Index i) {
      scale(rows_.row(i), 1 / unscale_[i]);
      gram_(i, i) = static_cast<T>(ridge);
    });
    held_rows_ = algebra.hold(rows_);
    held_gram_ = algebra.hold(gram_);
    algebra.add_gram(1, rows_, kPlain, gram_);
    factorize_intra(algebra, factor());
    const MatrixView<T> corner = gram_.block(within_, within_, free_, free_);
    algebra.fetch(corner);
    free_gram_ = Matrix<T>::copy_of(corner);
    symmetrize<T>(free_gram_);
  }

  void apply_extra(MatrixView<T> rows) const { pairs_.apply_extra(rows); }

  void apply_h(MatrixView<T> rows) const {
    const Matrix<T> solved = coefficients(rows);
    const MatrixView<T> tail = rows.col_range(within_, free_);
    const auto inverse = static_cast<T>(1 / ridge_);
    algebra_.multiply(inverse, solved.col_range(0, within_), kPlain, cross(), kTransposed, 0, tail);
    algebra_.multiply(inverse, solved.col_range(within_, free_), kPlain, free_gram_, kPlain, 1, tail);
    parallel_for(rows.rows(), [&](Index i) {
      for (Index j = 0; j < within_; ++j) rows(i, j) = (rows(i, j) - solved(i, j)) * unscale_[j];
      contrasts_.rotate_back(rows.row(i));
    });
  }

  /// Rows v become the directions (intra + λ)⁻¹ Xᵀ v.
  Matrix<T> directions(MatrixView<T> rows) const {
    Matrix<T> result(rows.rows(), rows_.cols());
    algebra_.multiply(static_cast<T>(1 / ridge_), coefficients(rows), kPlain, rows_, kPlain, 0, result);
    return result;
  }

 private:
  MatrixView<T> factor() const { return gram_.block(0, 0, within_, within_); }
  MatrixView<T> cross() const { return gram_.block(within_, 0, free_, within_); }

  /// Turns each row into (a, b), and returns (t, b).
  Matrix<T> coefficients(MatrixView<T> rows) const {
    parallel_for(rows.rows(), [&](Index i) {
      contrasts_.rotate(rows.row(i));
      for (Index j = 0; j < within_; ++j) rows(i, j) *= unscale_[j];
    });
    Matrix<T> solved = Matrix<T>::copy_of(rows);
    const MatrixView<T> head = solved.col_range(0, within_);
    algebra_.multiply(-1, rows.col_range(within_, free_), kPlain, cross(), kPlain, static_cast<T>(ridge_), head);
    algebra_.solve(head, factor());
    return solved;
  }

  Algebra<T>& algebra_;
  double ridge_;
  Contrasts contrasts_;
  std::vector<Index> order_;
  CrossCameraPairs pairs_;
  Index within_, free_;
  std::vector<T> unscale_;
  Matrix<T> rows_, gram_, free_gram_;
  std::shared_ptr<void> held_rows_, held_gram_;
};

}  // namespace

template <class T>
Matrix<T> xqda_by_gram(Algebra<T>& algebra, const TrainingSet<T>& set, const XqdaOptions& options) {
  const GramForm<T> form(algebra, set, options.ridge);
  const EigenProblem<T> problem{set.rows(), [&](MatrixView<T> rows) { form.apply_h(rows); },
                                [&](MatrixView<T> rows) { form.apply_extra(rows); }};
  const EigenPairs<T> found = leading_eigenpairs(algebra, problem, options.min_ratio, options.components);
  form.apply_extra(found.vectors);
  // With uᵀ L u = 1, (intra + λ)⁻¹ Xᵀ L u has variance σ within identities.
  for (Index i = 0; i < found.vectors.rows(); ++i) {
    scale(found.vectors.row(i),
          direction_weight(found.values[i], options) / std::sqrt(std::max(found.values[i], 1e-12)));
  }
  return form.directions(found.vectors);
}

template Matrix<float> xqda_by_gram(Algebra<float>&, const TrainingSet<float>&, const XqdaOptions&);
template Matrix<double> xqda_by_gram(Algebra<double>&, const TrainingSet<double>&, const XqdaOptions&);

}  // namespace gaussid
