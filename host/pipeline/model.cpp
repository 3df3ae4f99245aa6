#include "gaussid/model.h"

#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/io/derived_rows.h"
#include "host/learn/hubness.h"
#include "host/pipeline/embedder.h"
#include "kernels/devices.h"
#include "kernels/spd/region_matrices.h"

namespace gaussid {
namespace {

ComputeOptions for_normalizing(const Normalizer& normalizer, Index rows, const ComputeOptions& compute) {
  return normalizer.norm == Norm::i_l2 ? spd::with_device_for(rows, compute) : compute;
}

class NormalizedRows final : public FeatureRows {
 public:
  NormalizedRows(const FeatureRows& features, const Normalizer& normalizer, const ComputeOptions& compute)
      : features_(features), normalizer_(normalizer), compute_(for_normalizing(normalizer, features.rows(), compute)) {}

  Index rows() const override { return features_.rows(); }
  Index cols() const override { return features_.cols(); }
  void read(std::span<const Index> rows, FloatRows out) const override {
    features_.read(rows, out);
    normalize(normalizer_, out, compute_);
  }

 private:
  const FeatureRows& features_;
  const Normalizer& normalizer_;
  ComputeOptions compute_;
};

/// Normalized on demand, unless they are read twice and are few enough to keep.
SharedRows normalized_rows(const FeatureRows& features, const Normalizer& normalizer, bool read_twice,
                           const ComputeOptions& compute) {
  constexpr Index kMostKeptValues = Index{1} << 28;
  const auto rows = std::make_shared<NormalizedRows>(features, normalizer, compute);
  if (!read_twice || features.rows() * features.cols() > kMostKeptValues) return rows;
  Matrix<float> kept(features.rows(), features.cols());
  rows->read(indices(features.rows()), kept);
  return std::make_shared<RowsInMemory>(std::move(kept));
}

void fit_method(Model& model, const FeatureRows& rows, std::span<const Label> labels, const ComputeOptions& compute) {
  switch (model.method) {
    case Method::none:
      break;
    case Method::xqda:
      model.projection = fit_xqda(rows, labels, model.xqda, compute);
      break;
    case Method::pca:
      model.projection = fit_pca(rows, model.components, compute);
      break;
    case Method::two_d_pca:
      model.projection = fit_2dpca(rows, model.input.descriptor->width, model.components);
      break;
    case Method::fisher:
      model.projection = fit_fisher(rows, labels, model.fisher, model.components, compute);
      break;
    case Method::ica:
      model.projection = fit_ica(rows, model.components, model.seed, compute);
      break;
    case Method::prototypes:
      model.prototypes = fit_prototypes(rows, labels, model.prototypes.per_identity, model.seed);
      break;
  }
}

/// A row as a matrix with that many columns.
template <class T>
MatrixView<T> folded(std::span<T> row, Index cols) {
  return {row.data(), std::ssize(row) / cols, cols};
}

}  // namespace

Model train(const FeatureRows& features, const FeatureKind& kind, std::span<const Label> labels, const Recipe& recipe,
            const ComputeOptions& compute) {
  Model model = untrained_model(recipe, kind);
  if (features.cols() != length_of(kind.blocks)) throw Error("the features are not as long as their kind says");
  Normalizer normalizer = fit_normalizer(features, model.normalizer.norm, kind.blocks, compute);
  normalizer.per_strip = recipe.per_strip;
  const bool read_twice = recipe.hubness > 0 || (recipe.method != Method::xqda && recipe.method != Method::none);
  const SharedRows normalized =
      normalized_rows(features, normalizer, read_twice && normalizer.norm != Norm::none, compute);
  fit_method(model, *normalized, labels, compute);
  if (recipe.hubness > 0) {
    // The cohort's rows are normalized already, and are not to be moved themselves.
    model.normalizer = {};
    model.hubness = {};
    const SharedRows cohort = selected_rows(normalized, cohort_rows(features.rows()));
    model.hubness = make_hubness(recipe.hubness, embed(model, *cohort, compute));
  }
  model.normalizer = std::move(normalizer);
  return model;
}

Matrix<float> reconstruct(const Model& model, ConstFloatRows vectors) {
  const Projection& projection = model.projection;
  if (projection.mean.empty() || model.distance == Distance::cosine || model.hubness.strength > 0) {
    throw Error("only pca and 2dpca can reconstruct, and neither with cosine distance nor with hubness");
  }
  if (vectors.cols() != model.length()) throw Error("the vectors are not as long as the model's");
  const auto algebra = make_cpu_algebra<float>();
  Matrix<float> features(vectors.rows(), std::ssize(projection.mean));
  if (model.method == Method::pca) algebra->multiply(1, vectors, kPlain, projection.directions, kPlain, 0, features);
  parallel_for(vectors.rows(), [&](Index i) {
    if (model.method == Method::two_d_pca) {
      algebra->multiply(1, folded(vectors.row(i), model.input.descriptor->height), kTransposed, projection.directions,
                        kPlain, 0, folded(features.row(i), projection.directions.cols()));
    }
    add_scaled(features.row(i), 1, projection.mean);
  });
  return features;
}

Matrix<float> embed(const Model& model, const FeatureRows& features, const ComputeOptions& compute) {
  if (features.cols() != length_of(model.input.blocks)) throw Error("the features are not as long as the model's");
  const Embedder embedder(model, compute, features.rows());
  Matrix<float> vectors(features.rows(), model.length());
  parallel_ranges(features.rows(), embedder.batch_size(), [&](Range range) {
    const Matrix<float> rows(range.count, features.cols());
    features.read(indices(range.count, range.first), rows);
    embedder.embed(rows, vectors.row_range(range.first, range.count));
  });
  return vectors;
}

Embedder::Embedder(const Model& model, const ComputeOptions& compute, Index rows)
    : model_(model), normalizing_(for_normalizing(model.normalizer, rows, compute)) {
  const Matrix<float>& directions = model.projection.directions;
  const auto values = static_cast<double>(directions.rows() * directions.cols());
  algebra_ = make_algebra<float>(compute, 2 * values * static_cast<double>(rows), 2 * sizeof(float) * values);
  held_directions_ = algebra_->hold(directions);
}

// Enough rows that reading the projection is a small part of multiplying by it.
Index Embedder::batch_size() const { return algebra_->on_gpu() ? 384 : 96; }

void Embedder::embed(FloatRows features, FloatRows out) const {
  normalize(model_.normalizer, features, normalizing_);
  const Matrix<float>& directions = model_.projection.directions;
  if (!has_projection(model_.method)) {
    copy(features, out);
  } else if (model_.method == Method::two_d_pca) {
    const auto algebra = make_cpu_algebra<float>();
    for (Index i = 0; i < out.rows(); ++i) {
      const FloatRows image = folded(features.row(i), directions.cols());
      algebra->multiply(1, directions, kPlain, image, kTransposed, 0, folded(out.row(i), image.rows()));
    }
  } else {
    const auto lock = algebra_->on_gpu() ? std::unique_lock(gpu_mutex_) : std::unique_lock<std::mutex>();
    algebra_->multiply(1, features, kPlain, directions, kTransposed, 0, out);
  }
  finish(out);
}

void Embedder::finish(FloatRows projected) const {
  for (Index i = 0; i < projected.rows(); ++i) {
    if (has_projection(model_.method)) add_scaled(projected.row(i), -1, model_.projection.center);
    if (model_.distance == Distance::cosine) scale_to_unit(projected.row(i));
  }
  if (model_.distance != Distance::cosine) push_out_hubs(model_.hubness, projected);
}

}  // namespace gaussid
