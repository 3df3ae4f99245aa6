#pragma once

#include <limits>
#include <memory>

#include "gaussid/image.h"
#include "gaussid/model.h"

namespace gaussid {

struct DeviceImages;

/// Turns images into descriptors or, with a model, into compact vectors. Any thread may call it.
class Extractor {
 public:
  /// How many images are to come tells `auto` whether a GPU repays starting it.
  static constexpr Index kManyImages = std::numeric_limits<Index>::max();

  explicit Extractor(const DescriptorOptions& options = {}, const ComputeOptions& compute = {},
                     Index images = kManyImages);
  /// The model must outlive the extractor.
  explicit Extractor(const Model& model, const ComputeOptions& compute = {}, Index images = kManyImages);

  /// A row per image. Images may have any size.
  Matrix<float> extract(std::span<const Image> images) const;

  /// Calls `read` once for each row, from any thread. Where it gives no image, the row means nothing.
  void extract(const std::function<std::optional<Image>(Index row)>& read, FloatRows rows) const;

  /// For images that are cropped and of the descriptor's size already: RGB, one after another.
  void extract(const std::uint8_t* pixels, FloatRows rows) const;

  const DescriptorOptions& options() const;
  Index length() const;
  Device device() const;
  /// Such as "cpu single avx2".
  const std::string& way() const;
  /// How many images a thread should bring to one call.
  Index batch_size() const;

 private:
  friend class DeviceExtractor;
  bool stays_on_device() const;
  /// False, with nothing done, if the images must pass through the host.
  bool extract_on_device(const DeviceImages& images, FloatRows device_rows) const;

  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace gaussid
