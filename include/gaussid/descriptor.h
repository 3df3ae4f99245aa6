#pragma once

#include <array>
#include <vector>

#include "gaussid/face_options.h"
#include "gaussid/matrix.h"
#include "gaussid/names.h"

namespace gaussid {

enum class Descriptor { gog, zoz, hgd, coc, gauss, zmg, cov, mean, pixels, dct, lbp, gabor, vessels };
constexpr std::array<std::string_view, 13> names_of(Descriptor) {
  return {"gog", "zoz", "hgd", "coc", "gauss", "zmg", "cov", "mean", "pixels", "dct", "lbp", "gabor", "vessels"};
}

/// These work on gray levels, and have no use for colors, scale_norm, patch, stride, strips and epsilon.
constexpr bool is_face_descriptor(Descriptor descriptor) { return descriptor >= Descriptor::pixels; }

/// Of the size that images are resized to.
inline constexpr int kMaxSide = 2048;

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
  /// Images are resized to height x width. 0 x 0 stands for the first image's size; see sized_for.
  int height = is_face_descriptor(descriptor) ? 0 : 128;
  int width = is_face_descriptor(descriptor) ? 0 : 48;
  int patch = 5;          ///< Side of a patch: odd, at least 3.
  int stride = 2;         ///< Distance between patch centers.
  int strips = 7;         ///< Horizontal regions; the patch grid's height is a multiple of strips + 1.
  double epsilon = 1e-3;  ///< Share of its trace that is added to a covariance's diagonal.
  bool mirror = false;    ///< Average the descriptors of the image and of its mirror image.
  bool crop = false;      ///< Before resizing, cut each image to the bounding box of its warm region.
  DctOptions dct;
  LbpOptions lbp;
  GaborOptions gabor;
  VesselOptions vessels;

  bool has_size() const { return height != 0 || width != 0; }
};

/// Calls visit(descriptor, name, field, help) for each option that belongs to one face descriptor.
template <class Options, class Visit>
void for_each_face_option(Options& options, Visit visit) {
  const auto visit_all = [&](Descriptor owner, const std::string& prefix, auto& own) {
    own.for_each_field(
        own, [&](const char* name, auto& field, const char* help) { visit(owner, prefix + name, field, help); });
  };
  visit_all(Descriptor::dct, "dct_", options.dct);
  visit_all(Descriptor::lbp, "lbp_", options.lbp);
  visit_all(Descriptor::gabor, "gabor_", options.gabor);
  visit_all(Descriptor::vessels, "vessel_", options.vessels);
}

/// Options that have no size get that of the image, after any cropping. Throws Error if it does not suit them.
DescriptorOptions sized_for(DescriptorOptions options, const Image& first);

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

/// The options must have a size.
std::vector<Block> blocks_of(const DescriptorOptions& options);

inline Index length_of(const std::vector<Block>& blocks) { return blocks.back().offset + blocks.back().length; }

}  // namespace gaussid
