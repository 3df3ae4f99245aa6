#include "host/io/mot.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <sstream>

#include "gaussid/error.h"
#include "host/core/text.h"
#include "host/io/boxes.h"
#include "host/io/file.h"
#include "host/io/image_files.h"
#include "host/io/text_file.h"

namespace gaussid {
namespace {

enum Field { kFrame, kId, kLeft, kTop, kWidth, kHeight, kConsider, kClass, kVisibility, kGroundTruthFields };

constexpr double kPedestrian = 1;

/// Empty unless the line is all numbers, and enough of them.
std::vector<double> numbers_in(std::string_view line) {
  line = trimmed(line.substr(0, line.find_last_not_of(",; \t") + 1));
  const char mark = line.find(';') != std::string_view::npos    ? ';'
                    : line.find('\t') != std::string_view::npos ? '\t'
                    : line.find(',') != std::string_view::npos  ? ','
                                                                : ' ';
  std::vector<double> numbers;
  while (!line.empty()) {
    std::string cell(line.substr(0, line.find(mark)));
    line.remove_prefix(std::min(cell.size() + 1, line.size()));
    if (mark == ' ' && cell.empty()) continue;
    std::erase(cell, '"');
    std::replace(cell.begin(), cell.end(), ',', '.');
    const std::optional<double> number = real_number(trimmed(cell));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers.size() > kHeight ? numbers : std::vector<double>();
}

std::string frames_folder_name(const fs::path& sequence) {
  std::string name = "img1";
  if (!fs::exists(sequence / "seqinfo.ini")) return name;
  for_each_line(read_text(sequence / "seqinfo.ini"), [&](std::string_view line, Index) {
    const std::size_t equals = line.find('=');
    if (lowercase(trimmed(line.substr(0, equals))) == "imdir") name = trimmed(line.substr(equals + 1));
  });
  return name;
}

/// The images directly in a folder, by the last number in their names. Empty if it is no folder of frames.
std::map<Index, std::string> frames_in(const fs::path& folder, const std::string& file) {
  std::map<Index, std::string> frames;
  if (!fs::is_directory(folder)) return frames;
  for (const std::string& name : list_folder(folder).files) {
    std::string_view stem = std::string_view(name).substr(0, name.rfind('.'));
    stem = stem.substr(0, stem.find_last_of("0123456789") + 1);
    const std::optional<Index> number = whole_number(stem.substr(stem.find_last_not_of("0123456789") + 1));
    const std::string path = absolute_path(folder / name);
    if (!number || !is_image(path)) continue;
    if (const auto [other, fresh] = frames.try_emplace(*number, path); !fresh) {
      throw Error(fmt::format("{}: both {} and {} could be frame {}; keep one sequence in a folder", file,
                              other->second, name, *number));
    }
  }
  return frames;
}

std::map<Index, std::string> find_frames(const fs::path& file) {
  const fs::path folder = file.parent_path(), above = folder.parent_path(), named = folder / file.stem();
  for (const fs::path& place :
       {named / frames_folder_name(named), folder / frames_folder_name(folder), above / frames_folder_name(above),
        named, folder, folder / "frames", folder / "images"}) {
    if (auto frames = frames_in(place, file); !frames.empty()) return frames;
  }
  throw Error(file.string() +
              ": it looks like MOT boxes, but no numbered frames lie beside it; put them in img1/, next to it or to "
              "its folder");
}

bool is_whole(double number) { return number == std::floor(number) && std::abs(number) < 1e15; }

/// Ground truth marks the boxes to ignore and, since MOT16, gives a class and a visibility. Elsewhere a score is there.
bool is_ignored(const std::vector<double>& fields, bool named_ground_truth) {
  const bool has_class = fields.size() == kGroundTruthFields && fields[kClass] >= kPedestrian &&
                         is_whole(fields[kClass]) &&
                         (named_ground_truth || (is_whole(fields[kConsider]) && fields[kVisibility] >= 0));
  if (has_class && fields[kClass] != kPedestrian) return true;
  return (named_ground_truth || has_class) && fields.size() > kConsider && fields[kConsider] == 0;
}

}  // namespace

bool is_mot_file(const std::string& file) {
  bool found = false;
  // A list of images may have numbers in a title, but it has a header.
  const std::string start = lowercase(read_start(file, 4096));
  for_each_line(start, [&](std::string_view line, Index) { found = found || !numbers_in(line).empty(); });
  return found && start.find("path") == std::string::npos;
}

Dataset open_mot_file(const std::string& file) {
  const std::map<Index, std::string> frames = find_frames(file);
  const bool ground_truth =
      lowercase(file_name(file)).starts_with("gt") || fs::path(file).parent_path().filename() == "gt";
  Dataset dataset{.name = file, .layout = std::string(kMotLayout), .images = image_files()};
  std::optional<Index> first_frame;
  Index ignored = 0;
  for_each_line(read_text(file), [&](std::string_view line, Index number) {
    const std::vector<double> fields = numbers_in(line);
    const std::string header = first_frame ? "" : lowercase(line);
    if (fields.empty() && header.find("frame") != std::string::npos && header.find("left") != std::string::npos) return;
    if (fields.empty() || !is_whole(fields[kFrame]) || !is_whole(fields[kId])) {
      throw Error(
          fmt::format("{}, line {}: this is not frame,id,left,top,width,height and further numbers; a list with "
                      "other columns needs a header with path,x,y,w,h",
                      file, number));
    }
    const auto frame = static_cast<Index>(fields[kFrame]), id = static_cast<Index>(fields[kId]);
    first_frame = std::min(frame, first_frame.value_or(frame));
    if (is_ignored(fields, ground_truth)) {
      ++ignored;
      return;
    }
    const auto image = frames.find(frame);
    if (image == frames.end()) {
      throw Error(fmt::format("{}, line {}: {} has no image with the number {}; its frames are {} to {}", file, number,
                              fs::path(frames.begin()->second).parent_path().string(), frame, frames.begin()->first,
                              frames.rbegin()->first));
    }
    // MOT counts pixels from 1.
    dataset.samples.push_back(
        {.path = image->second,
         .identity = id < 0 ? "" : std::to_string(id),
         .box = rounded_box(fields[kLeft] - 1, fields[kTop] - 1, fields[kWidth], fields[kHeight])});
  });
  if (dataset.samples.empty())
    throw Error(file + ": all of its boxes are marked to be ignored, or are not pedestrians");
  if (frames.contains(0) && first_frame == 1) {
    throw Error(
        fmt::format("{}: its frames start at 1 and the images at 0, so frame 1 may be either of two images; "
                    "number the images from 1, or move {} away if it has no boxes",
                    file, frames.at(0)));
  }
  if (ignored > 0) dataset.layout += fmt::format(", without {} that are to be ignored or are not pedestrians", ignored);
  return dataset;
}

std::optional<std::string> mot_file_of(const std::string& sequence) {
  for (const char* name : {"/gt/gt.txt", "/det/det.txt"}) {
    if (fs::is_regular_file(sequence + name) && is_mot_file(sequence + name)) return sequence + name;
  }
  return std::nullopt;
}

void label_sequences_apart(std::span<Dataset* const> sequences) {
  const auto folder_of = [](const Dataset* boxes) {
    const fs::path frames = fs::path(boxes->samples.front().path).parent_path();
    return frames.filename() == frames_folder_name(frames.parent_path()) ? frames.parent_path() : frames;
  };
  if (sequences.empty()) return;
  // Names start below the last folder that all share.
  fs::path shared = folder_of(sequences.front());
  for (const Dataset* boxes : sequences) {
    while (*folder_of(boxes).lexically_relative(shared).begin() == "..") shared = shared.parent_path();
  }
  for (Dataset* boxes : sequences) {
    const std::string name = folder_of(boxes).lexically_relative(shared);
    for (Sample& sample : boxes->samples) {
      if (name != "." && !sample.identity.empty()) sample.identity = fmt::format("{}/{}", name, sample.identity);
    }
  }
}

}  // namespace gaussid
