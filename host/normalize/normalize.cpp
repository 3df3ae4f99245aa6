#include "gaussid/normalize.h"

#include "host/core/vectors.h"
#include "kernels/spd/region_matrices.h"
#include "kernels/spd/spectral.h"

namespace gaussid {
namespace {

constexpr Index kRowsPerRead = 16;

struct Strip {
  Index offset, length;
  int size;
  Index whitener;  ///< Where its own starts among the normalizer's.
};

std::vector<Strip> strips_of(const std::vector<Block>& blocks) {
  std::vector<Strip> strips;
  Index whitener = 0;
  for (const Block& block : blocks) {
    const Index length = block.length / block.strips;
    for (int s = 0; s < block.strips; ++s, whitener += Index{block.matrix_size} * block.matrix_size) {
      strips.push_back({block.offset + s * length, length, block.matrix_size, whitener});
    }
  }
  return strips;
}

/// Calls visit(first row, rows) for all rows of a range, a few at a time.
template <class Visit>
void read_through(const FeatureRows& features, Range range, const Visit& visit) {
  const Matrix<float> buffer(std::min(kRowsPerRead, range.count), features.cols());
  for (Index first = range.first; first < range.end(); first += kRowsPerRead) {
    const FloatRows rows = buffer.row_range(0, std::min(kRowsPerRead, range.end() - first));
    features.read(indices(rows.rows(), first), rows);
    visit(first, rows);
  }
}

/// A fixed number, so that sums do not depend on the threads.
Index parts_of(const FeatureRows& features) { return std::min<Index>(pieces(features.rows(), 4 * kRowsPerRead), 64); }

std::vector<float> mean_of(const FeatureRows& features) {
  const Matrix<double> sums(parts_of(features), features.cols());
  parallel_for(sums.rows(), [&](Index part) {
    read_through(features, even_piece(features.rows(), sums.rows(), part), [&](Index, FloatRows rows) {
      for (Index i = 0; i < rows.rows(); ++i) add_scaled(sums.row(part), 1, rows.row(i));
    });
  });
  std::vector<double> mean = mean_row<double>(sums);
  scale(std::span(mean), static_cast<double>(sums.rows()) / static_cast<double>(features.rows()));
  return {mean.begin(), mean.end()};
}

Matrix<float> columns_of(const FeatureRows& features, const Block& block) {
  Matrix<float> columns(features.rows(), block.length);
  const Index parts = parts_of(features);
  parallel_for(parts, [&](Index part) {
    read_through(features, even_piece(features.rows(), parts, part), [&](Index first, FloatRows rows) {
      copy(rows.col_range(block.offset, block.length), columns.row_range(first, rows.rows()));
    });
  });
  return columns;
}

std::vector<double> karcher_whiteners(const FeatureRows& features, const std::vector<Block>& blocks,
                                      const ComputeOptions& compute) {
  const double tolerance = compute.precision == Precision::single ? 5e-3 : 1e-7;
  std::vector<double> whiteners;
  for (const Block& block : blocks) {
    const Matrix<float> columns = columns_of(features, block);
    for (const Strip& strip : strips_of({block})) {
      const ConstFloatRows flattened = columns.col_range(strip.offset - block.offset, strip.length);
      const std::vector<double> mean = mean_row(flattened);
      const auto matrices = spd::make_region_matrices(strip.size, flattened, compute);
      const Matrix<double> whitener = spd::karcher_whitener(
          spd::unflattened(strip.size, {mean.data(), 1, strip.length}),
          [&](spd::Doubles at) { return matrices->mean_log_at(at); }, tolerance);
      whiteners.insert(whiteners.end(), whitener.data(), whitener.data() + whitener.cols());
    }
  }
  return whiteners;
}

}  // namespace

Normalizer fit_normalizer(const FeatureRows& features, Norm norm, const std::vector<Block>& blocks,
                          const ComputeOptions& compute) {
  validate(norm, blocks);
  Normalizer normalizer{norm, blocks, {}, {}};
  if (!normalizer.needs_training()) return normalizer;
  if (features.rows() == 0 || features.cols() != length_of(blocks)) {
    throw Error("the normalization needs training images, with features as long as its blocks");
  }
  if (norm == Norm::e_l2) normalizer.mean = mean_of(features);
  if (norm == Norm::i_l2) normalizer.whiteners = karcher_whiteners(features, blocks, compute);
  return normalizer;
}

void normalize(const Normalizer& normalizer, FloatRows rows, const ComputeOptions& compute) {
  if (normalizer.norm == Norm::none || rows.rows() == 0) return;
  if (rows.cols() != length_of(normalizer.blocks)) throw Error("the features are not as long as the normalizer's");
  const std::vector<Strip> strips = strips_of(normalizer.blocks);
  if (normalizer.norm == Norm::i_l2) {
    for (const Strip& strip : strips) {
      const FloatRows flattened = rows.col_range(strip.offset, strip.length);
      spd::make_region_matrices(strip.size, flattened, compute)
          ->logs_at({&normalizer.whiteners[strip.whitener], 1, Index{strip.size} * strip.size}, flattened);
    }
  }
  parallel_ranges(rows.rows(), kRowsPerRead, [&](Range range) {
    for (Index i = range.first; i < range.end(); ++i) {
      if (normalizer.norm == Norm::e_l2) add_scaled(rows.row(i), -1, normalizer.mean);
      for (const Strip& strip : strips) {
        if (normalizer.per_strip) scale_to_unit(rows.row(i).subspan(strip.offset, strip.length));
      }
      for (const Block& block : normalizer.blocks) scale_to_unit(rows.row(i).subspan(block.offset, block.length));
    }
  });
}

}  // namespace gaussid
