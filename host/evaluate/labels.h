#pragma once

#include <unordered_map>

#include "gaussid/dataset.h"

namespace gaussid {

/// The end of a message about images without identities.
inline constexpr const char* kHowToLabel =
    "; use a folder per identity, names such as 0002_c1.jpg, or a CSV with the columns path, identity and camera";

bool is_junk(std::string_view identity);

std::vector<Member> members_of(const Dataset& dataset);

/// Throws Error if their identities are ambiguous, as 007 beside 7 is.
void require_one_spelling(const std::vector<std::span<const Sample>>& groups);

/// Numbers the identities and cameras of members that are to be compared with each other.
class LabelCoder {
 public:
  /// Throws Error if labels are ambiguous, as 007 beside 7 is, or if only some images have a camera.
  explicit LabelCoder(std::initializer_list<std::span<const Member>> groups);

  /// False without cameras, or with only one. Each image is then its own camera.
  bool has_cameras() const { return cameras_.size() > 1; }

  /// `images` has a number for each member that is equal only for one and the same image. Default: its sample.
  /// An image without an identity gets one that no other image has.
  std::vector<Label> encode(std::span<const Member> members, std::span<const Index> images = {});

 private:
  std::unordered_map<std::string, int> identities_, cameras_;
  int strangers_ = 0;
};

}  // namespace gaussid
