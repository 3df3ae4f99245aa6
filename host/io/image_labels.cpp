#include <algorithm>

#include "host/core/text.h"
#include "host/io/layouts.h"

namespace gaussid {
namespace {

/// 0002_c1s1_000451_03.jpg is identity 2 in camera 1.
bool label_by_market_name(Sample& sample) {
  std::string_view name = file_name(sample.path);
  const std::optional<Index> identity = take_number(name);
  if (!identity || !(name.starts_with("_c") || name.starts_with("_C"))) return false;
  name.remove_prefix(2);
  const std::optional<Index> camera = take_number(name);
  if (!camera) return false;
  sample.identity = std::to_string(*identity);
  sample.camera = std::to_string(*camera);
  return true;
}

/// campus/0001003.png is identity 1's third shot; each camera took two.
bool label_by_cuhk01_name(Sample& sample) {
  std::string_view name = file_name(sample.path);
  const bool in_campus =
      std::string_view(sample.path).substr(0, sample.path.size() - name.size()).ends_with("/campus/");
  const bool seven_digits = name.find_first_not_of("0123456789") == 7 && name[7] == '.';
  const Index number = take_number(name).value_or(0), shot = number % 1000;
  if (!in_campus || !seven_digits || shot < 1 || shot > 4) return false;
  sample.identity = std::to_string(number / 1000);
  sample.camera = shot <= 2 ? "1" : "2";
  return true;
}

/// cam_a, cam1 and Camera-01 are all camera 1.
std::optional<Index> camera_of_folder(std::string_view folder) {
  const std::string lower = lowercase(folder);
  if (!lower.starts_with("cam")) return std::nullopt;
  std::string_view rest = std::string_view(lower).substr(lower.starts_with("camera") ? 6 : 3);
  const bool set_apart = rest.find_first_of("_- ") == 0;
  rest.remove_prefix(set_apart ? 1 : 0);
  // Without a separator, only a capital tells camA from a person named Cami.
  const bool letter = rest.size() == 1 && rest[0] >= 'a' && rest[0] <= 'z' && (set_apart || folder.back() != rest[0]);
  return letter ? rest[0] - 'a' + 1 : whole_number(rest);
}

std::vector<std::string_view> folders_of(std::string_view path) {
  std::vector<std::string_view> folders;
  for (std::size_t slash = 0; (slash = path.find('/')) != std::string_view::npos; path.remove_prefix(slash + 1)) {
    folders.push_back(path.substr(0, slash));
  }
  return folders;
}

/// In a camera's folder, a name's leading number is the identity, as in VIPeR's 000_45.bmp; without one, the name is.
std::string identity_in_name(std::string_view name) {
  const std::string_view stem = name.substr(0, name.rfind('.'));
  const std::optional<Index> number = take_number(name);
  return number ? std::to_string(*number) : std::string(stem);
}

/// `start` is where the folders that tell images apart begin in the path.
void label_by_folders(Sample& sample, std::size_t start, std::optional<Index> camera) {
  for (const std::string_view folder : folders_of(std::string_view(sample.path).substr(start))) {
    if (const std::optional<Index> number = camera_of_folder(folder)) {
      camera = number;
    } else if (sample.identity.empty()) {
      sample.identity = folder;
    }
  }
  if (!camera) return;
  sample.camera = std::to_string(*camera);
  if (sample.identity.empty()) sample.identity = identity_in_name(file_name(sample.path));
}

}  // namespace

Dataset label_images(const std::string& root, std::vector<std::string> paths) {
  Dataset dataset{.name = root, .images = image_files()};
  std::vector<Sample>& samples = dataset.samples;
  samples.reserve(paths.size());
  for (std::string& path : paths) samples.push_back({std::move(path)});
  if (samples.empty()) return dataset;
  const auto try_rule = [&](bool (*label)(Sample&)) {
    // A stray file stays unlabeled, and does not cost all others their labels.
    if (2 * std::count_if(samples.begin(), samples.end(), label) > std::ssize(samples)) return true;
    for (Sample& sample : samples) sample.identity = sample.camera = {};
    return false;
  };
  if (try_rule(label_by_market_name)) {
    dataset.layout = "names such as 0002_c1";
    return dataset;
  }
  if (try_rule(label_by_cuhk01_name)) {
    dataset.layout = "CUHK01";
    dataset.multi_shot = true;
    return dataset;
  }

  // Folders that all images share say nothing, unless the images lie directly in the last of them.
  const std::string &first = samples.front().path, &last = samples.back().path;
  const std::size_t common = std::mismatch(first.begin(), first.end(), last.begin(), last.end()).first - first.begin();
  std::size_t start = first.rfind('/', common - 1) + 1;
  const auto lies_directly = [&](const Sample& sample) { return sample.path.find('/', start) == std::string::npos; };
  if (start > root.size() + 1 && std::all_of(samples.begin(), samples.end(), lies_directly)) {
    start = first.rfind('/', start - 2) + 1;
  }
  const std::optional<Index> shared_camera = camera_of_folder(file_name(std::string_view(first).substr(0, start - 1)));
  for (Sample& sample : samples) label_by_folders(sample, start, shared_camera);
  const Sample& any = samples.back();
  dataset.layout = !any.camera.empty()     ? "a folder per camera, as VIPeR"
                   : !any.identity.empty() ? "a folder per identity"
                                           : "images without labels";
  return dataset;
}

}  // namespace gaussid
