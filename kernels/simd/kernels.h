#pragma once

// The kernels that are compiled once per instruction set. Their sources use no inline code from the standard library:
// the linker could keep such a function's AVX-512 copy for callers on any CPU.

#include <cstdint>
#include <memory>
#include <optional>

#include "gaussid/compute.h"
#include "kernels/describer.h"
#include "kernels/math/plan.h"
#include "kernels/simd/screen.h"

namespace gaussid::simd {

/// Seconds in each stage of the descriptor.
struct StageSeconds {
  double pixel_features = 0, patch_moments = 0, patch_logs = 0, region_moments = 0, region_logs = 0;
};

struct DescribeJob {
  const math::Plan* plan;
  const float* column_weights;
  const float* linear_levels;
  const std::uint8_t* pixels;
  Index images;
  float* rows;
  Index row_stride;
  void* workspace;        ///< describe_workspace() bytes, aligned to 64 and zero at first.
  StageSeconds* profile;  ///< Added to, if set.
};

/// Output i of a resampled axis is the sum of weights[i * taps + t] times input first[i] + t.
struct ResampleJob {
  const std::uint8_t* in;
  std::uint8_t* out;
  int height, width;  ///< Of the input.
  int outputs, taps;
  const int* first;
  const double* weights;
  double* scratch;  ///< 3 * width + 1 values.
};

enum class MatrixFunction { log, exp, power, identity };

/// Single precision gives the smallest eigenvalue to about 1e-7 times the condition number.
inline constexpr double kLargestSingleCondition = 2e3;

/// out = f(W X Wᵀ) for symmetric n x n matrices X, stored in full, one after another.
template <class T>
struct SpectralJob {
  int n;
  Index count;
  const T* matrices;
  const T* whiteners;     ///< Null for the identity.
  Index whitener_stride;  ///< 0 if all share one.
  MatrixFunction function;
  double exponent;
  const math::LogShifts* shifts;  ///< If set, the logarithm by shifted inverses, for which `extremes` are bounds, and
                                  ///< the lower is 0 past kLargestSingleCondition.
  T* out;
  double* extremes;  ///< The smallest and largest eigenvalue of each W X Wᵀ.
  void* workspace;   ///< spectral_workspace() bytes, aligned to 64.
};

/// Of an eigenvalue. Rounding may have put one of a nearly singular matrix at or below zero.
double spectral_value(MatrixFunction function, double exponent, double value, double largest);

enum class PairTerm { absolute, square, chi_square };

inline constexpr Index kPairPanel = 16;

/// The distances of some queries to a panel of gallery rows; see PairRule.
struct PairJob {
  PairTerm term;
  bool roots;
  Index groups, group_length;
  const int* move_ends;  ///< Where each group's moves end.
  const int* moves;
  const float* panel;  ///< kPairPanel values for each column, aligned to 64.
  const float* queries;
  Index query_count, query_stride;
  float* sums;  ///< kPairPanel for each query.
};

/// A point on the circle around a pixel, between four others.
struct PatternPoint {
  Index offsets[4];
  float weights[4];
};

struct PatternJob {
  const float* centers;
  Index count;
  const PatternPoint* circle;
  int points;
  std::uint32_t* codes;
};

struct Kernels {
  std::size_t (*describe_workspace)(const math::Plan& plan);
  void (*describe)(const DescribeJob& job);

  std::size_t (*spectral_workspace)(int n);
  void (*spectral_single)(const SpectralJob<float>& job);
  void (*spectral_double)(const SpectralJob<double>& job);

  void (*resample_height)(const ResampleJob& job);
  void (*resample_width)(const ResampleJob& job);

  void (*levels_of_pixels)(const std::uint8_t* rgb, Index count, float* levels);
  /// Clamps and rounds.
  void (*pixels_of_levels)(const float* levels, Index count, std::uint8_t* rgb);
  /// Returns false if a pixel has color.
  bool (*bytes_of_gray_pixels)(const std::uint8_t* rgb, Index count, std::uint8_t* bytes);

  void (*pair_sums)(const PairJob& job);
  void (*binary_patterns)(const PatternJob& job);

  /// How many of the values are below `limit`.
  Index (*count_below)(const float* values, Index count, float limit);
  /// The position of the first value below `limit`, or `count`.
  Index (*find_below)(const float* values, Index count, float limit);
  float (*largest)(const float* values, Index count);

  /// Returns how many candidates it found.
  Index (*screen)(const ScreenJob& job);

  /// Runs `rounds` of multiply-adds from registers and returns how many operations that was.
  double (*spin_multiply_adds)(Index rounds);
};

/// Throws Error if this CPU lacks the instruction set. Default: the widest that it has.
const Kernels& kernels(std::optional<InstructionSet> instruction_set = std::nullopt);

/// With a profile, for one thread at a time.
std::unique_ptr<Describer> make_describer(const math::Plan& plan, InstructionSet instruction_set,
                                          StageSeconds* profile = nullptr);

}  // namespace gaussid::simd
