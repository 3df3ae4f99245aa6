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
  Model model{
      .input = kind,
      .normalizer = fit_normalizer(features, norm_of(recipe, kind), kind.blocks, compute),
      .method = recipe.method,
      .xqda = recipe.xqda,
      .projection = {},
      .distance = recipe.distance.value_or(recipe.method == Method::xqda ? Distance::squared : Distance::euclidean)};
  model.normalizer.per_strip = recipe.per_strip;
  if (recipe.method == Method::xqda) {
    model.projection = fit_xqda(NormalizedRows(features, model.normalizer, compute), labels, recipe.xqda, compute);
  }
  if (recipe.hubness > 0) {
    const std::shared_ptr<const FeatureRows> borrowed(std::shared_ptr<void>(), &features);
    model.hubness =
        make_hubness(recipe.hubness, embed(model, *selected_rows(borrowed, cohort_rows(features.rows())), compute));
  }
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
