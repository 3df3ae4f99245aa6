#pragma once

// Boxes are cut from frames, and a frame costs far more to decode than a box to describe.

#include "gaussid/dataset.h"

namespace gaussid {

inline constexpr Index kMostHeldPixelBytes = Index{256} << 20;

/// A source that decodes a frame once for all of the samples' boxes in it, in whatever order they are asked for. Boxes
/// wait in memory up to `most_bytes`, and then in a temporary file. Without boxes, it is `frames` itself.
std::shared_ptr<const ImageSource> decoding_once(std::shared_ptr<const ImageSource> frames,
                                                 std::span<const Sample> samples,
                                                 Index most_bytes = kMostHeldPixelBytes);

/// Some samples of a dataset, in an order that keeps the boxes of a frame together, so that none of them waits long.
class FrameOrder {
 public:
  /// The dataset must outlive it.
  FrameOrder(const Dataset& dataset, std::vector<Index> samples);

  /// Has the same samples, and holds no boxes but the wanted ones.
  const Dataset& dataset() const { return own_ ? *own_ : given_; }
  std::span<const Index> samples() const { return samples_; }

 private:
  const Dataset& given_;
  std::optional<Dataset> own_;
  std::vector<Index> samples_;
};

}  // namespace gaussid
