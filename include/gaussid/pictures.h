#pragma once

// What a model or a descriptor sees, as PNG files.

#include "gaussid/dataset.h"
#include "gaussid/model.h"

namespace gaussid {

/// For a projection of pixels: mean.png where the model has one, and basis/ with a picture of each direction. With
/// `images`, also reconstructed/. The folder must be new or empty. Returns how many pictures there are.
Index write_model_pictures(const Model& model, const Dataset* images, const std::filesystem::path& folder,
                           const ComputeOptions& compute = {});

/// Each stage of the vessels descriptor, in a folder for each image.
Index write_vessel_pictures(const DescriptorOptions& options, const Dataset& images,
                            const std::filesystem::path& folder);

}  // namespace gaussid
