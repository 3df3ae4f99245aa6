#pragma once

#include "gaussid/compute.h"
#include "gaussid/error.h"
#include "gaussid/features.h"

namespace gaussid {

/// All but `none` end by scaling each block to unit length. Before that, `e_l2` subtracts the training mean, and
/// `i_l2` maps each strip's matrix to the tangent space at the Karcher mean of the training matrices.
enum class Norm { e_l2, i_l2, l2, none };
constexpr std::array<std::string_view, 4> names_of(Norm) { return {"e-l2", "i-l2", "l2", "none"}; }

struct Normalizer {
  Norm norm = Norm::none;
  std::vector<Block> blocks;
  std::vector<float> mean;        ///< For e-l2.
  std::vector<double> whiteners;  ///< For i-l2: P^-½ of each strip's Karcher mean P, one full matrix after another.
  bool per_strip = false;         ///< Give the strips of a block equal lengths.

  bool needs_training() const { return norm == Norm::e_l2 || norm == Norm::i_l2; }
};

inline Index whitener_values(const std::vector<Block>& blocks) {
  Index values = 0;
  for (const Block& block : blocks) values += Index{block.strips} * block.matrix_size * block.matrix_size;
  return values;
}

/// Throws OptionError if the blocks do not allow the normalization.
inline void validate(Norm norm, const std::vector<Block>& blocks) {
  if (norm == Norm::i_l2 && whitener_values(blocks) == 0) {
    throw OptionError(
        "norm i-l2 needs a descriptor made of matrices, which mean and foreign features are not; use e-l2");
  }
}

Normalizer fit_normalizer(const FeatureRows& features, Norm norm, const std::vector<Block>& blocks,
                          const ComputeOptions& compute = {});

void normalize(const Normalizer& normalizer, FloatRows rows, const ComputeOptions& compute = {});

}  // namespace gaussid
