#include "kernels/reference/reference.h"

#include <Eigen/Eigenvalues>
#include <vector>

namespace gaussid::reference {
namespace {

using math::BlockPlan;
using math::Embedding;
using math::Plan;

struct Weighted {
  const double* vector;
  double weight;
};

/// Embeds and flattens the distribution of some weighted vectors.
class Summarizer {
 public:
  Summarizer(Embedding embedding, int dimension, double epsilon, bool scale_normalize)
      : embedding_(embedding),
        dimension_(dimension),
        size_(math::matrix_size(embedding, dimension)),
        epsilon_(epsilon),
        scale_normalize_(scale_normalize),
        mean_(dimension),
        centered_(dimension),
        packed_(math::triangle(size_)),
        matrix_(Eigen::MatrixXd::Zero(size_, size_)) {}

  /// Second moments are divided by the sum of weights less `correction`.
  void summarize(const std::vector<Weighted>& samples, double correction, double* out) {
    double total = 0;
    std::fill(mean_.begin(), mean_.end(), 0);
    for (const Weighted& sample : samples) {
      total += sample.weight;
      for (int i = 0; i < dimension_; ++i) mean_[i] += sample.weight * sample.vector[i];
    }
    for (double& value : mean_) value /= total;
    if (embedding_ == Embedding::mean) {
      std::copy(mean_.begin(), mean_.end(), out);
      return;
    }

    std::fill(packed_.begin(), packed_.end(), 0);
    for (const Weighted& sample : samples) {
      for (int i = 0; i < dimension_; ++i) centered_[i] = sample.vector[i] - mean_[i];
      math::add_outer_product(dimension_, sample.weight / (total - correction), centered_.data(), packed_.data());
    }
    math::embed_exactly(embedding_, dimension_, mean_.data(), total / (total - correction), epsilon_, packed_.data());

    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j <= i; ++j) matrix_(i, j) = packed_[math::lower(i, j)];
    }
    solver_.compute(matrix_);
    values_ = solver_.eigenvalues();
    math::flatten_spectrum(size_, values_.data(), solver_.eigenvectors().data(), scale_normalize_, out);
  }

 private:
  Embedding embedding_;
  int dimension_, size_;
  double epsilon_;
  bool scale_normalize_;
  std::vector<double> mean_, centered_, packed_;
  Eigen::MatrixXd matrix_;
  Eigen::VectorXd values_;
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver_;
};

Matrix<double> pixel_features(const math::PixelReader<double>& image, ColorSpace space) {
  Matrix<double> features(Index{image.height} * image.width, math::kMaxPixelFeatures);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) image.features(space, y, x, &features(y * image.width + x, 0));
  }
  return features;
}

Matrix<double> patch_vectors(const Plan& plan, const BlockPlan& block, MatrixView<const double> features) {
  const math::Geometry& geometry = plan.geometry;
  Matrix<double> vectors(Index{geometry.grid_rows} * geometry.grid_cols, block.cell_length);
  Summarizer summarizer(block.embedding, math::pixel_feature_count(block.space), plan.epsilon, plan.scale_patches);
  std::vector<Weighted> pixels;
  for (int cell = 0; cell < vectors.rows(); ++cell) {
    const math::Extent rows = geometry.patch_rows(cell / geometry.grid_cols);
    const math::Extent cols = geometry.patch_cols(cell % geometry.grid_cols);
    pixels.clear();
    for (int y = rows.begin; y < rows.end; ++y) {
      for (int x = cols.begin; x < cols.end; ++x) pixels.push_back({&features(y * geometry.width + x, 0), 1});
    }
    summarizer.summarize(pixels, 1, &vectors(cell, 0));
  }
  return vectors;
}

class ReferenceDescriber final : public Describer {
 public:
  explicit ReferenceDescriber(const Plan& plan) : plan_(plan), linear_(math::linear_levels()) {}

  void describe(const std::uint8_t* pixels, FloatRows rows) const override {
    const math::Geometry& geometry = plan_.geometry;
    for (Index i = 0; i < rows.rows(); ++i) {
      const math::PixelReader<double> image{pixels + i * geometry.image_bytes(), geometry.height, geometry.width,
                                            linear_.data()};
      for (const BlockPlan& block : std::span(plan_.blocks, plan_.block_count)) {
        Matrix<double> cells = pixel_features(image, block.space);
        if (geometry.two_level()) cells = patch_vectors(plan_, block, cells);
        summarize_regions(plan_, block, cells, rows.row(i));
      }
    }
  }

  Index batch_size() const override { return 1; }

 private:
  Plan plan_;
  std::vector<double> linear_;
};

}  // namespace

void summarize_regions(const Plan& plan, const BlockPlan& block, MatrixView<const double> cells, std::span<float> row) {
  const math::Geometry& geometry = plan.geometry;
  const std::vector<double> weights = math::column_weights(geometry);
  const int half_cells = geometry.half_rows() * geometry.grid_cols;
  Summarizer summarizer(block.embedding, block.cell_length, plan.epsilon, plan.scale_regions);
  std::vector<Weighted> region;
  std::vector<double> flattened(block.strip_length);
  for (int strip = 0; strip < geometry.strips; ++strip) {
    region.clear();
    for (int cell = strip * half_cells; cell < (strip + 2) * half_cells; ++cell) {
      region.push_back({&cells(cell, 0), weights[cell % geometry.grid_cols]});
    }
    summarizer.summarize(region, 0, flattened.data());
    std::copy(flattened.begin(), flattened.end(), &row[block.offset + Index{strip} * block.strip_length]);
  }
}

std::unique_ptr<Describer> make_describer(const Plan& plan) { return std::make_unique<ReferenceDescriber>(plan); }

}  // namespace gaussid::reference
