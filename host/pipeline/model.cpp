#include "gaussid/model.h"

#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/io/derived_rows.h"
#include "host/learn/hubness.h"
#include "host/pipeline/embedder.h"
#include "kernels/devices.h"

namespace gaussid {
namespace {

class NormalizedRows final : public FeatureRows {
 public:
  NormalizedRows(const FeatureRows& features, const Normalizer& normalizer, const ComputeOptions& compute)
      : features_(features), normalizer_(normalizer), compute_(compute) {}

  Index rows() const override { return features_.rows(); }
  Index cols() const override { return features_.cols(); }
  void read(std::span<const Index> rows, FloatRows out) const override {
    features_.read(rows, out);
    normalize(normalizer_, out, compute_);
  }

 private:
  const FeatureRows& features_;
  const Normalizer& normalizer_;
  const ComputeOptions& compute_;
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

}  // namespace

Recipe preset_recipe(Preset /*preset*/) {
  return {.descriptor = DescriptorOptions{.descriptor = Descriptor::hgd, .mirror = true},
          .norm = Norm::i_l2,
          .xqda = {.ridge = 4e-4, .min_ratio = 2},
          .per_strip = true,
          .hubness = 1};
}

void validate(const Recipe& recipe) {
  if (recipe.descriptor) validate(*recipe.descriptor);
  validate(recipe.xqda);
  if (!(recipe.hubness >= 0 && recipe.hubness <= 10)) throw OptionError("hubness must be from 0 to 10");
}

Norm norm_of(const Recipe& recipe, const FeatureKind& kind) {
  return recipe.norm.value_or(kind.descriptor || recipe.method == Method::xqda ? Norm::e_l2 : Norm::none);
}

Model train(const FeatureRows& features, const FeatureKind& kind, std::span<const Label> labels, const Recipe& recipe,
            const ComputeOptions& compute) {
  validate(recipe);
  Normalizer normalizer = fit_normalizer(features, norm_of(recipe, kind), kind.blocks, compute);
  normalizer.per_strip = recipe.per_strip;
  const SharedRows normalized = normalized_rows(features, normalizer, recipe.hubness > 0, compute);

  const Distance own_distance = recipe.method == Method::xqda ? Distance::squared : Distance::euclidean;
  Model model{kind, {}, recipe.method, recipe.xqda, {}, recipe.distance.value_or(own_distance), {}};
  if (recipe.method == Method::xqda) model.projection = fit_xqda(*normalized, labels, recipe.xqda, compute);
  if (recipe.hubness > 0) {
    const SharedRows cohort = selected_rows(normalized, cohort_rows(features.rows()));
    model.hubness = make_hubness(recipe.hubness, embed(model, *cohort, compute));
  }
  model.normalizer = std::move(normalizer);  // Last, since the cohort's rows are normalized already.
  return model;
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

Embedder::Embedder(const Model& model, ComputeOptions compute, Index rows)
    : model_(model), compute_(std::move(compute)) {
  const Matrix<float>& directions = model.projection.directions;
  const auto values = static_cast<double>(directions.rows() * directions.cols());
  algebra_ = make_algebra<float>(compute_, 2 * values * static_cast<double>(rows), 2 * sizeof(float) * values);
  held_directions_ = algebra_->hold(directions);
}

// Enough rows that reading the projection is a small part of multiplying by it.
Index Embedder::batch_size() const { return algebra_->on_gpu() ? 384 : 96; }

void Embedder::embed(FloatRows features, FloatRows out) const {
  normalize(model_.normalizer, features, compute_);
  if (model_.method == Method::none) {
    copy(features, out);
  } else {
    const auto lock = algebra_->on_gpu() ? std::unique_lock(gpu_mutex_) : std::unique_lock<std::mutex>();
    algebra_->multiply(1, features, kPlain, model_.projection.directions, kTransposed, 0, out);
  }
  finish(out);
}

void Embedder::finish(FloatRows projected) const {
  for (Index i = 0; i < projected.rows(); ++i) {
    if (model_.method != Method::none) add_scaled(projected.row(i), -1, model_.projection.center);
    if (model_.distance == Distance::cosine) scale_to_unit(projected.row(i));
  }
  if (model_.distance != Distance::cosine) push_out_hubs(model_.hubness, projected);
}

}  // namespace gaussid
