#include "host/evaluate/labels.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "gaussid/error.h"
#include "host/core/text.h"

namespace gaussid {
namespace {

/// Unicode's NFKC. macOS stores an accent apart from its letter, and some keyboards type full-width digits.
std::string plain_form(std::string_view label) {
  std::string text(label);
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 128; })) return text;
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> plain(
      utf8proc_NFKC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  return plain ? reinterpret_cast<const char*>(plain.get()) : text;  // A file's name need not be UTF-8.
}

/// The same for all spellings of a text, and of a whole number as spreadsheets and pandas rewrite it: 007, 7, 7.0.
std::string meaning_of(std::string_view label) {
  const std::string plain = plain_form(label);
  std::string_view rest = plain;
  const std::optional<Index> number = take_number(rest);
  const bool zero_fraction = rest.starts_with('.') && rest.find_first_not_of('0', 1) == std::string_view::npos;
  return number && (rest.empty() || zero_fraction) ? std::to_string(*number) : plain;
}

void refuse_two_spellings(const std::unordered_map<std::string, int>& labels, const char* what) {
  std::unordered_map<std::string, std::string_view> spellings;
  for (const auto& [label, number] : labels) {
    const auto [other, fresh] = spellings.try_emplace(meaning_of(label), label);
    if (fresh) continue;
    const char* const why =
        plain_form(label) == plain_form(other->second) ? " differ only in their Unicode form, and" : "";
    throw Error(fmt::format("the {} '{}' and '{}'{} may or may not be the same; spell them alike, or more differently",
                            what, other->second, label, why));
  }
}

}  // namespace

bool is_junk(std::string_view identity) {
  return (identity.starts_with('-') || identity.starts_with("\uff0d")) && meaning_of(identity) == "-1";
}

std::vector<Member> members_of(const Dataset& dataset) {
  std::vector<Member> members;
  members.reserve(dataset.size());
  for (const Sample& sample : dataset.samples) members.push_back({std::ssize(members), sample.identity, sample.camera});
  return members;
}

void require_one_spelling(const std::vector<std::span<const Sample>>& groups) {
  std::unordered_map<std::string, int> identities;
  for (const std::span<const Sample> group : groups) {
    for (const Sample& sample : group) {
      if (!is_junk(sample.identity)) identities.try_emplace(sample.identity);
    }
  }
  refuse_two_spellings(identities, "identities");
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
