#pragma once

// One gray image from a visible and a thermal image that are aligned.

#include <filesystem>
#include <string>
#include <vector>

#include "gaussid/compute.h"
#include "gaussid/image.h"

namespace gaussid {

/// `wavelet` takes the mean of the approximations and the detail of larger magnitude. `pca` weighs the images by the
/// magnitudes in the leading eigenvector of their covariance.
enum class ImageRule { average, wavelet, pca };
constexpr std::array<std::string_view, 3> names_of(ImageRule) { return {"average", "wavelet", "pca"}; }

/// As PyWavelets names them. Borders are its `symmetric` ones.
enum class Wavelet { haar, db2, db4 };
constexpr std::array<std::string_view, 3> names_of(Wavelet) { return {"haar", "db2", "db4"}; }

struct ImageFusionOptions {
  ImageRule rule = ImageRule::average;
  Wavelet wavelet = Wavelet::db2;
  int levels = 3;        ///< Of the wavelet transform.
  bool stretch = false;  ///< First stretch each image from black to white, as raw thermal images need.
  bool resize = false;   ///< Bring a visible image of another size to the thermal one's, instead of refusing it.
};

void validate(const ImageFusionOptions& options);

/// Gray levels (gray.h) in and out, neither rounded nor clamped. Throws ImageError for unequal sizes.
Matrix<float> fuse_levels(Matrix<float> visible, Matrix<float> thermal, const ImageFusionOptions& options = {});

/// The result has fine levels if either image has them.
Image fuse_images(const Image& visible, const Image& thermal, const ImageFusionOptions& options = {});

struct FusedFiles {
  Index fused = 0;
  std::vector<std::string> unpaired;  ///< Images without a partner.
  std::vector<std::string> skipped;   ///< For each pair that was left out, the reason.
};

/// Fuses two files into a PNG file, or two folders into a folder of the same structure. It replaces only images that it
/// wrote itself, and none until all are ready. With `skip_unusable`, unreadable or unequal pairs are left out.
FusedFiles fuse_image_files(const std::filesystem::path& visible, const std::filesystem::path& thermal,
                            const std::filesystem::path& output, const ImageFusionOptions& options = {},
                            bool skip_unusable = false, const Monitor& monitor = {});

}  // namespace gaussid
