#include "host/face/face_describer.h"

#include "gaussid/error.h"
#include "gaussid/gray.h"
#include "host/core/vectors.h"

namespace gaussid {
namespace {

const FaceDescriptor kPixels{[](const DescriptorOptions&) {},
                             [](const DescriptorOptions& options) { return Index{options.height} * options.width; },
                             [](const DescriptorOptions&) -> FaceDescriber {
                               return [](ConstFloatRows levels, std::span<float> row) {
                                 copy(levels, FloatRows(row.data(), levels.rows(), levels.cols()));
                               };
                             }};

const FaceDescriptor kVessels{
    [](const DescriptorOptions& options) {
      validate(options.vessels);
      if (options.mirror) throw OptionError("mirror averages two descriptors, and lists of minutiae have no average");
    },
    [](const DescriptorOptions& options) { return vessel_row_length(options.vessels); },
    [](const DescriptorOptions& options) -> FaceDescriber {
      return
          [own = options.vessels](ConstFloatRows levels, std::span<float> row) { describe_vessels(levels, own, row); };
    }};

}  // namespace

const FaceDescriptor& face_descriptor(Descriptor descriptor) {
  static constexpr const FaceDescriptor* kInOrder[] = {&kPixels, &kDct, &kLbp, &kGabor, &kVessels};
  return *kInOrder[static_cast<int>(descriptor) - static_cast<int>(Descriptor::pixels)];
}

Matrix<float> face_levels(const Image& image, const DescriptorOptions& options) {
  Matrix<float> levels = gray_levels(image);
  if (options.crop) {
    const Box box = foreground_box(levels);
    levels = Matrix<float>::copy_of(levels.block(box.y, box.x, box.height, box.width));
  }
  return resize(std::move(levels), options.height, options.width);
}

FaceDescriber make_face_describer(const DescriptorOptions& options) {
  FaceDescriber plain = face_descriptor(options.descriptor).describer(options);
  if (!options.mirror) return plain;
  return [plain](ConstFloatRows levels, std::span<float> row) {
    const Matrix<float> mirrored = Matrix<float>::copy_of(levels);
    for (Index y = 0; y < levels.rows(); ++y) std::reverse(mirrored.row(y).begin(), mirrored.row(y).end());
    std::vector<float> other(row.size());
    plain(levels, row);
    plain(mirrored, other);
    add_scaled(row, 1, other);
    scale(row, 0.5);
  };
}

}  // namespace gaussid
