#include "host/evaluate/labels.h"

#include <fmt/core.h>

#include <algorithm>

#include "gaussid/error.h"
#include "host/core/text.h"

namespace gaussid {
namespace {

/// A whole number as spreadsheets and pandas may have rewritten it: 007, 7, 7.0, or in full-width digits.
std::optional<Index> value_of(std::string_view text) {
  std::string narrow(text);
  for (std::size_t at = 0; (at = narrow.find("\xef\xbc", at)) != std::string::npos && at + 2 < narrow.size(); ++at) {
    narrow.replace(at, 3, 1, static_cast<char>(narrow[at + 2] - '\x90' + '0'));
  }
  std::string_view label = narrow;
  const std::optional<Index> number = take_number(label);
  const bool zero_fraction = label.starts_with('.') && label.find_first_not_of('0', 1) == std::string_view::npos;
  return label.empty() || zero_fraction ? number : std::nullopt;
}

void refuse_two_spellings(const std::unordered_map<std::string, int>& labels, const char* what) {
  std::unordered_map<Index, std::string_view> spellings;
  for (const auto& [label, number] : labels) {
    const std::optional<Index> value = value_of(label);
    if (!value) continue;
    const auto [other, fresh] = spellings.try_emplace(*value, label);
    if (fresh) continue;
    throw Error(fmt::format("the {} '{}' and '{}' may or may not be the same; spell them alike, or more differently",
                            what, other->second, label));
  }
}

}  // namespace

bool is_junk(std::string_view identity) {
  return (identity.starts_with('-') || identity.starts_with("\uff0d")) && value_of(identity) == -1;
}

std::vector<Member> members_of(const Dataset& dataset) {
  std::vector<Member> members;
  members.reserve(dataset.size());
  for (const Sample& sample : dataset.samples) members.push_back({std::ssize(members), sample.identity, sample.camera});
  return members;
}

LabelCoder::LabelCoder(std::initializer_list<std::span<const Member>> groups) {
  const Member* without_camera = nullptr;
  for (const std::span<const Member> group : groups) {
    for (const Member& member : group) {
      if (member.identity.empty() || is_junk(member.identity)) continue;
      identities_.try_emplace(member.identity, identities_.size());
      if (member.camera.empty()) {
        without_camera = &member;
      } else {
        cameras_.try_emplace(member.camera, cameras_.size());
      }
    }
  }
  refuse_two_spellings(identities_, "identities");
  refuse_two_spellings(cameras_, "cameras");
  if (without_camera != nullptr && has_cameras()) {
    throw Error(fmt::format("an image of identity '{}' has no camera, but others have; give all a camera, or none",
                            without_camera->identity));
  }
}

std::vector<Label> LabelCoder::encode(std::span<const Member> members, std::span<const Index> images) {
  std::vector<Label> labels;
  for (const Member& member : members) {
    if (member.identity.empty()) {
      labels.push_back({static_cast<int>(identities_.size()) + strangers_++, -1});
    } else if (is_junk(member.identity)) {
      labels.push_back({Label::kJunk, -1});
    } else {
      const auto image = static_cast<int>(images.empty() ? member.sample : images[labels.size()]);
      labels.push_back({identities_.at(member.identity), has_cameras() ? cameras_.at(member.camera) : image});
    }
  }
  return labels;
}

}  // namespace gaussid
