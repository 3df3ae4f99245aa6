#pragma once

#include <functional>

#include "gaussid/descriptor.h"

namespace gaussid {

/// Fills a row from a gray image of the options' size, whose lines follow each other. Any thread may call it.
using FaceDescriber = std::function<void(ConstFloatRows levels, std::span<float> row)>;

/// What gaussid needs to know of a face descriptor.
struct FaceDescriptor {
  /// Throws OptionError for invalid options. Without a size, it checks what it can.
  void (*validate)(const DescriptorOptions&);
  Index (*length)(const DescriptorOptions&);
  FaceDescriber (*describer)(const DescriptorOptions&);
};

/// For a class that is made from the options and has a describe(levels, row).
template <class Prepared>
FaceDescriber describer_of(const DescriptorOptions& options) {
  return [prepared = std::make_shared<const Prepared>(options)](ConstFloatRows levels, std::span<float> row) {
    prepared->describe(levels, row);
  };
}

extern const FaceDescriptor kDct, kLbp, kGabor;

const FaceDescriptor& face_descriptor(Descriptor descriptor);

/// The image as a describer takes it: gray, cropped if the options say so, and resized.
Matrix<float> face_levels(const Image& image, const DescriptorOptions& options);

/// The options' describer, which also averages with the mirror image if they say so.
FaceDescriber make_face_describer(const DescriptorOptions& options);

}  // namespace gaussid
