#pragma once

#include <array>
#include <vector>

#include "gaussid/matrix.h"
#include "gaussid/names.h"

namespace gaussid {

enum class Descriptor { gog, zoz, hgd, coc, gauss, zmg, cov, mean };
constexpr std::array<std::string_view, 8> names_of(Descriptor) {
  return {"gog", "zoz", "hgd", "coc", "gauss", "zmg", "cov", "mean"};
}

enum class ColorSpace { rgb, lab, hsv, nrng };
constexpr std::array<std::string_view, 4> names_of(ColorSpace) { return {"rgb", "lab", "hsv", "nrng"}; }

/// The levels at which a matrix is scaled to determinant 1 before its logarithm is taken.
enum class ScaleNorm { both, patch, region, none };
constexpr std::array<std::string_view, 4> names_of(ScaleNorm) { return {"both", "patch", "region", "none"}; }

struct DescriptorOptions {
  Descriptor descriptor = Descriptor::gog;
  /// Blocks come in the order of ColorSpace, whatever the order here.
  std::vector<ColorSpace> colors{ColorSpace::rgb, ColorSpace::lab, ColorSpace::hsv, ColorSpace::nrng};
  ScaleNorm scale_norm = ScaleNorm::both;
  int height = 128;  ///< Images are resized to height x width.
  int width = 48;
  int patch = 5;          ///< Side of a patch: odd, at least 3.
  int stride = 2;         ///< Distance between patch centers.
  int strips = 7;         ///< Horizontal regions; the patch grid's height is a multiple of strips + 1.
  double epsilon = 1e-3;  ///< Share of its trace that is added to a covariance's diagonal.
  bool mirror = false;    ///< Average the descriptors of the image and of its mirror image.
};

/// Throws OptionError, naming the field and the nearest valid values.
void validate(const DescriptorOptions& options);

/// A run of columns that is normalized together: one color space of one descriptor, or one file of foreign features.
struct Block {
  Index offset = 0;
  Index length = 0;
  int strips = 1;
  int matrix_size = 0;  ///< Each strip is the logarithm of a matrix of this size; 0 if it is a plain vector.

  bool operator==(const Block&) const = default;
};

std::vector<Block> blocks_of(const DescriptorOptions& options);

inline Index length_of(const std::vector<Block>& blocks) { return blocks.back().offset + blocks.back().length; }

}  // namespace gaussid
