// The scatter of the images' lines is small, so one pass finds it with the mean, in blocks that stay in the cache.

#include <fmt/core.h>

#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/learn/centered.h"

namespace gaussid {
namespace {

/// Of some images less a reference, which is near enough to their mean that nothing cancels later.
struct Sums {
  std::vector<double> images;
  Matrix<double> line_products;  ///< The lower triangle.
};

Sums sums_of(const FeatureRows& images, Range part, std::span<const double> reference, Index width,
             Algebra<double>& algebra) {
  constexpr Index kValuesPerBlock = 1 << 14;
  const Index length = images.cols(), block = std::min(part.count, pieces(kValuesPerBlock, length));
  Sums sums{std::vector<double>(length), Matrix<double>(width, width)};
  const Matrix<float> raw(block, length);
  const Matrix<double> shifted(block, length);
  for (Index first = part.first; first < part.end(); first += block) {
    const Index count = std::min(block, part.end() - first);
    images.read(indices(count, first), raw.row_range(0, count));
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < length; ++j) shifted(i, j) = raw(i, j) - reference[j];
      add_scaled(sums.images, 1, shifted.row(i));
    }
    algebra.add_gram(1, {shifted.data(), count * length / width, width}, kTransposed, sums.line_products);
  }
  return sums;
}

Sums sums_of(const FeatureRows& images, std::span<const double> reference, Index width, Algebra<double>& algebra) {
  // The parts do not depend on the threads, and so neither does the rounding.
  constexpr Index kMostParts = 64, kLeastValuesPerPart = 1 << 17, kMostHeldValues = 1 << 24;
  const Index count = std::min({kMostParts, images.rows(), pieces(images.rows() * images.cols(), kLeastValuesPerPart),
                                pieces(kMostHeldValues, images.cols() + width * width)});
  std::vector<Sums> parts(count);
  parallel_for(count, [&](Index i) {
    parts[i] = sums_of(images, even_piece(images.rows(), count, i), reference, width, algebra);
  });
  Sums& all = parts.front();
  for (const Sums& part : std::span(parts).subspan(1)) {
    add_scaled(all.images, 1, part.images);
    for (Index i = 0; i < width; ++i) add_scaled(all.line_products.row(i), 1, part.line_products.row(i));
  }
  return std::move(all);
}

}  // namespace

Projection fit_2dpca(const FeatureRows& images, Index width, const Components& components) {
  validate(components);
  if (width < 1 || images.cols() < width || images.cols() % width != 0) {
    throw Error(fmt::format("rows of {} values are not images of width {}", images.cols(), width));
  }
  if (images.rows() < 2) {
    throw Error(fmt::format("a projection needs at least two training images, not {}", images.rows()));
  }
  const auto algebra = make_cpu_algebra<double>();
  const Matrix<float> first(1, images.cols());
  images.read(indices(1), first);
  std::vector<double> mean(first.data(), first.data() + images.cols());  // A first guess.
  Sums sums = sums_of(images, mean, width, *algebra);
  if (!std::isfinite(squared_norm(std::span(sums.images)))) throw Error("the features hold a value that is not finite");

  const Index height = images.cols() / width;
  const double share = 1 / static_cast<double>(images.rows());
  algebra->add_gram(-share, {sums.images.data(), height, width}, kTransposed, sums.line_products);
  add_scaled(mean, share, sums.images);

  const Matrix<double> axes = kept_eigenpairs<double>(*algebra, sums.line_products, or_share(components, 0.8)).vectors;
  Projection projection = projection_of<double>(axes, mean);
  const Matrix<double> center = algebra->product(Matrix<double>::copy_of(projection.directions), kPlain,
                                                 {mean.data(), height, width}, kTransposed);
  projection.center.assign(center.data(), center.data() + center.rows() * center.cols());
  projection.mean.assign(mean.begin(), mean.end());
  return projection;
}

}  // namespace gaussid
