// cuhk-03.mat holds cells of references to images, which are read one at a time.

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <set>

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/image/codecs.h"
#include "host/io/file.h"
#include "host/io/hdf5_file.h"
#include "host/io/layouts.h"
#include "host/io/mat.h"

namespace gaussid {
namespace {

constexpr Index kShots = 10, kShotsPerCamera = 5;
// The last two camera pairs are not part of the classic protocol.
constexpr Index kClassicPairs = 3;

struct Shot {
  Index pair, person, shot;  ///< From 1.

  Index camera() const { return shot <= kShotsPerCamera ? 1 : 2; }
  /// As the 767/700 protocol's lists spell it.
  std::string name() const { return fmt::format("{}_{:03}_{}_{:02}.png", pair, person, camera(), shot); }
};

class Archive final : public ImageSource {
 public:
  explicit Archive(const std::string& path) : path_(path), file_(Hdf5Id::open(path)) {}

  /// Lists the images of `detected` or `labeled`, under paths such as cuhk-03.mat/detected/1_001_1_01.png.
  std::vector<std::pair<Shot, std::string>> list(const std::string& variant) {
    std::vector<std::pair<Shot, std::string>> shots;
    Index pair = 0;
    for (const hobj_ref_t table : file_.member(variant).cells()) {
      const std::vector<hobj_ref_t> images = follow(table).cells();
      const Index persons = std::ssize(images) / kShots;
      ++pair;
      for (Index i = 0; i < persons * kShots; ++i) {
        const Shot shot{pair, i / kShots + 1, i % kShots + 1};
        const hobj_ref_t image = images[i % kShots * persons + i / kShots];
        if (follow(image).shape().size() != 3) continue;  // An empty cell.
        shots.emplace_back(shot, fmt::format("{}/{}/{}", path_, variant, shot.name()));
        images_[shots.back().second] = image;
      }
    }
    return shots;
  }

  /// The camera pair and person of each classic split's test identities.
  std::vector<std::set<std::pair<Index, Index>>> test_sets() const {
    std::vector<std::set<std::pair<Index, Index>>> sets;
    for (const hobj_ref_t table : file_.member("testsets").cells()) {
      const std::vector<std::int64_t> values = follow(table).values<std::int64_t>(H5T_NATIVE_INT64);
      sets.emplace_back();
      for (std::size_t i = 0; i < values.size() / 2; ++i) sets.back().emplace(values[i], values[values.size() / 2 + i]);
    }
    return sets;
  }

  Image read(const std::string& path) const override {
    try {
      std::unique_lock lock(mutex_);
      Hdf5Id::silence();
      const auto [shape, planes] = [&] {
        const Hdf5Id array = follow(images_.at(path));
        return std::pair(array.shape(), array.values<std::uint8_t>(H5T_NATIVE_UINT8));
      }();
      lock.unlock();
      if (shape[0] != 3) throw ImageError("the image does not have three channels");
      Image image = blank_image(static_cast<Index>(shape[2]), static_cast<Index>(shape[1]));
      const std::uint8_t* value = planes.data();
      for (Index c = 0; c < 3; ++c) {
        for (Index x = 0; x < image.width; ++x) {
          for (Index y = 0; y < image.height; ++y) image.rgb[3 * (y * image.width + x) + c] = *value++;
        }
      }
      return image;
    } catch (const Error& failure) {
      throw ImageError(fmt::format("{}: {}", path, failure.what()));
    }
  }

  std::uint64_t stamp(const std::string& /*path*/) const override { return file_stamp(path_); }

 private:
  Hdf5Id follow(hobj_ref_t reference) const {
    return Hdf5Id(H5Rdereference2(file_, H5P_DEFAULT, H5R_OBJECT, &reference));
  }

  std::string path_;
  Hdf5Id file_;
  std::map<std::string, hobj_ref_t> images_;
  mutable std::mutex mutex_;
};

/// The roles of the 767/700 protocol's images, by name.
std::map<std::string, char> new_protocol_roles(const fs::path& archive, const std::string& variant) {
  const std::string name = fmt::format("cuhk03_new_protocol_config_{}.mat", variant);
  const fs::path beside = archive.parent_path() / name, above = archive.parent_path().parent_path() / name;
  if (!fs::exists(beside) && !fs::exists(above)) {
    throw Error(fmt::format("the 767/700 protocol needs {} beside {} or one folder up", name, archive.string()));
  }
  const MatFile config(fs::exists(beside) ? beside : above);
  const MatValue names = config.read("filelist");
  std::map<std::string, char> roles;
  for (const auto& [list, role] : {std::pair("train_idx", kTrain), {"query_idx", kQuery}, {"gallery_idx", kGallery}}) {
    for (const Index number : config.read(list).whole_numbers()) {
      char& bits = roles[names.cell(number - 1).text()];
      bits = static_cast<char>(bits | role);
    }
  }
  return roles;
}

Dataset read_cuhk03(const std::string& file, const std::string& protocol) {
  const std::string variant = protocol.ends_with("labeled") ? "labeled" : "detected";
  const bool classic = !protocol.starts_with("new");
  std::map<std::string, char> listed = classic ? std::map<std::string, char>() : new_protocol_roles(file, variant);
  const auto archive = std::make_shared<Archive>(file);
  const auto test_sets = classic ? archive->test_sets() : decltype(archive->test_sets())();
  Dataset dataset{.name = file,
                  .layout = "CUHK03",
                  .protocol = fmt::format("{}, {}", classic ? "the classic splits" : "767/700", variant),
                  .multi_shot = classic,
                  .images = archive};
  for (auto& [shot, path] : archive->list(variant)) {
    Sample sample{std::move(path), fmt::format("{}_{:03}", shot.pair, shot.person), std::to_string(shot.camera())};
    for (const auto& test_set : test_sets) {
      const Role test_role = shot.camera() == 1 ? kQuery : kGallery;
      sample.roles += static_cast<char>(test_set.contains({shot.pair, shot.person}) ? test_role : kTrain);
    }
    if (const auto entry = listed.extract(shot.name())) sample.roles = entry.mapped();
    if (classic ? shot.pair <= kClassicPairs : !sample.roles.empty()) dataset.samples.push_back(std::move(sample));
  }
  if (!listed.empty()) throw Error(file + ": it lacks " + listed.begin()->first + ", which the 767/700 protocol lists");
  return dataset;
}

}  // namespace

bool is_cuhk03_file(std::string_view path) {
  const std::string name = lowercase(file_name(path));
  return name == "cuhk-03.mat" || name == "cuhk03.mat";
}

Dataset open_cuhk03(const std::string& file, const DatasetOptions& options) {
  const std::string protocol = choose_protocol(options, file, {"detected", "labeled", "new-detected", "new-labeled"});
  File::open(file);
  try {
    return read_cuhk03(file, protocol);
  } catch (const Hdf5Error& failure) {
    throw Error(fmt::format("{}: {}", file, failure.what()));
  }
}

}  // namespace gaussid
