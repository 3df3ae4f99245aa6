#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "gaussid/error.h"
#include "host/core/random.h"
#include "host/core/text.h"
#include "host/evaluate/labels.h"

namespace gaussid {
namespace {

constexpr int kDefaultTrials = 10, kMostTrials = 1000;

constexpr std::pair<Role, std::vector<Member> Split::*> kParts[] = {
    {kTrain, &Split::train}, {kQuery, &Split::query}, {kGallery, &Split::gallery}, {kQueryPool, &Split::query_pool}};

using Names = std::set<std::string, decltype(&natural_less)>;

/// Of the images that have an identity.
Names distinct(std::span<const Member> members, std::string Member::*label) {
  Names names(natural_less);
  for (const Member& member : members) {
    if (!member.identity.empty() && !is_junk(member.identity)) names.insert(member.*label);
  }
  return names;
}

/// Divides test images into queries and a gallery.
class TestRule {
 public:
  TestRule(std::span<const Member> members, std::string query_camera) : query_camera_(std::move(query_camera)) {
    const Names cameras = distinct(members, &Member::camera);
    if (query_camera_.empty() && cameras.size() == 2) query_camera_ = *cameras.begin();
    if (!query_camera_.empty() && (!cameras.contains(query_camera_) || cameras.size() < 2)) {
      throw Error(fmt::format("--query-camera {} must be one of at least two cameras; the dataset's are: {}",
                              query_camera_, fmt::join(cameras, ", ")));
    }
  }

  std::string description() const {
    return query_camera_.empty() ? "the first test image of each identity in each camera queries all others"
                                 : fmt::format("camera {} queries the rest", query_camera_);
  }

  void divide(std::vector<Member> test, Split& split) const {
    std::set<std::pair<std::string, std::string>> seen;
    for (Member& member : test) {
      const bool known = !member.identity.empty() && !is_junk(member.identity);
      const bool queries = query_camera_.empty() ? known && seen.emplace(member.identity, member.camera).second
                                                 : member.camera == query_camera_;
      if (queries) split.query.push_back(member);
      if (!queries || query_camera_.empty()) split.gallery.push_back(std::move(member));
    }
  }

 private:
  std::string query_camera_;
};

Protocol own_protocol(const Dataset& dataset, std::span<const Member> members, const SplitOptions& options) {
  Protocol protocol{dataset.protocol, std::vector<Split>(dataset.own_splits())};
  std::optional<TestRule> rule;
  for (Index s = 0; s < dataset.own_splits(); ++s) {
    Split& split = protocol.splits[s];
    for (const Member& member : members) {
      const auto roles = static_cast<unsigned char>(dataset.samples[member.sample].roles[s]);
      for (const auto& [role, part] : kParts) {
        if ((roles & role) != 0) (split.*part).push_back(member);
      }
    }
    if (!split.query.empty() && options.query_camera.empty()) continue;
    std::vector<Member> test = std::exchange(split.gallery, {});
    test.insert(test.end(), split.query.begin(), split.query.end());
    split.query.clear();
    rule.emplace(test, options.query_camera);
    rule->divide(std::move(test), split);
  }
  if (rule) protocol.description += "; " + rule->description();
  return protocol;
}

Protocol first_images_train(std::span<const Member> members, int count) {
  Protocol protocol{fmt::format("each identity's first {} train and enroll, the rest query", counted(count, "image")),
                    {{}}};
  Split& split = protocol.splits.front();
  std::map<std::string, int> seen;
  for (const Member& member : members) (++seen[member.identity] <= count ? split.train : split.query).push_back(member);
  if (split.query.empty()) throw Error(fmt::format("--train-per-identity {} leaves no image to query with", count));
  split.gallery = split.train;
  return protocol;
}

/// Where identity 0 is only ever in a benchmark's gallery, it is many different people, who stay in every gallery.
void release_distractors(const Dataset& dataset, std::vector<Member>& members) {
  const std::string only_gallery(dataset.own_splits(), kGallery);
  const auto is_person = [&](const Sample& sample) { return sample.identity == "0" && sample.roles != only_gallery; };
  if (only_gallery.empty() || std::any_of(dataset.samples.begin(), dataset.samples.end(), is_person)) return;
  for (Member& member : members) {
    if (member.identity == "0") member.identity.clear();
  }
}

Protocol random_protocol(const Dataset& dataset, std::span<const Member> members, const SplitOptions& options) {
  const Names names = distinct(members, &Member::identity);
  std::vector<std::string> identities(names.begin(), names.end());
  const Index total = std::ssize(identities);
  const auto training = static_cast<Index>(options.train_fraction.value_or(0.5) * static_cast<double>(total) + 1e-9);
  if (total < 2) throw Error(dataset.name + " has only one identity, and a split needs several");
  const TestRule rule(members, options.query_camera);
  const int trials = options.trials.value_or(kDefaultTrials);
  Protocol protocol{fmt::format("{} with seed {}; {} of {} identities train; {}", counted(trials, "random split"),
                                options.seed, training, total, rule.description()),
                    std::vector<Split>(trials)};
  Random random(options.seed);
  for (Split& split : protocol.splits) {
    random.shuffle(identities);
    const std::set<std::string> chosen(identities.begin(), identities.begin() + training);
    std::vector<Member> test;
    for (const Member& member : members) (chosen.contains(member.identity) ? split.train : test).push_back(member);
    rule.divide(std::move(test), split);
  }
  return protocol;
}

}  // namespace

void validate(const SplitOptions& options) {
  if (options.trials && (*options.trials < 1 || *options.trials > kMostTrials)) {
    throw OptionError(fmt::format("trials is {}, but must be from 1 to {}", *options.trials, kMostTrials));
  }
  if (options.train_fraction && !(*options.train_fraction >= 0 && *options.train_fraction < 1)) {
    throw OptionError(fmt::format("train-fraction is {}, but must be at least 0 and below 1", *options.train_fraction));
  }
  if (options.train_per_identity.value_or(1) < 1) throw OptionError("train-per-identity must be at least 1");
  if (options.train_per_identity && (options.trials || options.train_fraction || !options.query_camera.empty())) {
    throw OptionError(
        "train-per-identity makes one fixed split, so trials, train-fraction and query-camera do not apply");
  }
}

Protocol training_protocol(const Dataset& dataset, const SplitOptions& options) {
  if (dataset.own_splits() > 0 || options.train_per_identity) return make_protocol(dataset, options);
  return {"", {{.train = members_of(dataset)}}};
}

void adopt(Dataset& dataset, const Protocol& protocol) {
  dataset.protocol = protocol.description;
  for (Sample& sample : dataset.samples) sample.roles.assign(protocol.splits.size(), 0);
  for (std::size_t s = 0; s < protocol.splits.size(); ++s) {
    for (const auto& [role, part] : kParts) {
      for (const Member& member : protocol.splits[s].*part) {
        char& roles = dataset.samples[member.sample].roles[s];
        roles = static_cast<char>(roles | role);
      }
    }
  }
}

Protocol make_protocol(const Dataset& dataset, const SplitOptions& options) {
  validate(options);
  std::vector<Member> members = members_of(dataset);
  if (distinct(members, &Member::identity).empty()) {
    throw Error(dataset.name + " has no identities" + kHowToLabel);
  }
  const LabelCoder unambiguous({members});
  if (options.train_per_identity) return first_images_train(members, *options.train_per_identity);
  if (dataset.own_splits() > 0 && !options.trials && !options.train_fraction)
    return own_protocol(dataset, members, options);
  release_distractors(dataset, members);
  return random_protocol(dataset, members, options);
}

}  // namespace gaussid
