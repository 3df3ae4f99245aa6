#include "host/io/boxes.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "gaussid/error.h"
#include "host/core/text.h"

namespace gaussid {
namespace {

struct Spelling {
  std::array<std::string_view, 4> names;
  bool corners;
};

constexpr Spelling kSpellings[] = {{{"x", "y", "w", "h"}, false},
                                   {{"x", "y", "width", "height"}, false},
                                   {{"left", "top", "width", "height"}, false},
                                   {{"bb_left", "bb_top", "bb_width", "bb_height"}, false},
                                   {{"bbox_x", "bbox_y", "bbox_w", "bbox_h"}, false},
                                   {{"bbox_x", "bbox_y", "bbox_width", "bbox_height"}, false},
                                   {{"x1", "y1", "x2", "y2"}, true},
                                   {{"xmin", "ymin", "xmax", "ymax"}, true},
                                   {{"x_min", "y_min", "x_max", "y_max"}, true},
                                   {{"left", "top", "right", "bottom"}, true}};

double number_in(std::string_view cell) {
  std::string text(cell);
  if (text.size() == 5 && text[1] == ',' && text[0] != '0') {
    throw Error(fmt::format("the comma in '{}' may mark thousands or decimals; save the numbers without it", cell));
  }
  std::replace(text.begin(), text.end(), ',', '.');
  if (const std::optional<double> number = real_number(text)) return *number;
  throw Error(fmt::format("the box has '{}' where a number of pixels belongs", cell));
}

/// The parts of "[10, 20, 48, 128]", with or without brackets and commas.
std::vector<std::string_view> parts_of(std::string_view cell) {
  const char* marks = cell.find(';') == std::string_view::npos ? "[]() \t," : "[]() \t;";
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; (start = cell.find_first_not_of(marks)) != std::string_view::npos;) {
    parts.push_back(cell.substr(start, cell.find_first_of(marks, start) - start));
    cell.remove_prefix(start + parts.back().size());
  }
  return parts;
}

}  // namespace

std::optional<double> real_number(std::string_view text) {
  double value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

Box rounded_box(double x, double y, double width, double height) {
  const auto border = [](double position) {
    return static_cast<int>(std::floor(std::clamp(position, -1e9, 1e9) + 0.5));
  };
  const auto side = [&](double start, double size) {
    return size > 0 ? std::max(border(start + size) - border(start), 1) : 0;
  };
  return {border(x), border(y), side(x, width), side(y, height)};
}

std::string box_text(const std::optional<Box>& box) {
  return box ? fmt::format("{},{},{},{}", box->x, box->y, box->width, box->height) : "";
}

std::optional<Box> box_from(std::string_view text) {
  Box box;
  for (int* field : {&box.x, &box.y, &box.width, &box.height}) {
    const std::optional<Index> number = take_number(text);
    if (!number || !std::in_range<int>(*number) || (field == &box.height ? !text.empty() : !text.starts_with(','))) {
      return std::nullopt;
    }
    *field = static_cast<int>(*number);
    text.remove_prefix(text.empty() ? 0 : 1);
  }
  return box;
}

std::string row_name(const std::string& path, const std::optional<Box>& box) {
  return box ? fmt::format("{} [{}]", path, box_text(box)) : path;
}

Sample row_named(const std::string& name) {
  const std::size_t mark = name.rfind(" [");
  if (mark == std::string::npos || mark == 0 || !name.ends_with(']')) return {name};
  const std::optional<Box> box = box_from(std::string_view(name).substr(mark + 2, name.size() - mark - 3));
  return {.path = box ? name.substr(0, mark) : name, .box = box};
}

bool has_boxes(std::span<const Sample> samples) {
  return std::any_of(samples.begin(), samples.end(), [](const Sample& sample) { return sample.box.has_value(); });
}

std::array<std::string, 4> box_cells(const std::optional<Box>& box) {
  if (!box) return {};
  return {std::to_string(box->x), std::to_string(box->y), std::to_string(box->width), std::to_string(box->height)};
}

BoxColumns::BoxColumns(const CsvRow& header, const std::string& file) {
  const auto has = [&](std::string_view name) { return std::count(header.begin(), header.end(), name) > 0; };
  const auto take = [&](std::string_view name) {
    if (std::count(header.begin(), header.end(), name) > 1) {
      throw Error(fmt::format("{}: two columns are named {}", file, name));
    }
    columns_.push_back(std::find(header.begin(), header.end(), name) - header.begin());
  };
  for (const auto& [names, corners] : kSpellings) {
    if (!std::all_of(names.begin(), names.end(), has)) continue;
    std::for_each(names.begin(), names.end(), take);
    corners_ = corners;
    return;
  }
  if (has("bbox")) {
    take("bbox");
    return;
  }
  for (const Spelling& spelling : kSpellings) {
    const auto& names = spelling.names;
    if (std::count_if(names.begin(), names.end(), has) < 3) continue;
    throw Error(fmt::format("{}: a box needs the columns {}, and {} is missing", file, fmt::join(names, ","),
                            *std::find_if_not(names.begin(), names.end(), has)));
  }
}

std::optional<Box> BoxColumns::read(const CsvRow& cells) {
  std::vector<std::string_view> parts;
  for (const Index column : columns_) parts.push_back(trimmed(cells[column]));
  if (parts.size() == 1) parts = parts_of(parts.front());
  if (std::all_of(parts.begin(), parts.end(), [](std::string_view part) { return part.empty(); })) return std::nullopt;
  if (parts.size() != 4) {
    throw Error(fmt::format("the bbox '{}' is not four numbers, as in \"[x, y, w, h]\"", cells[columns_.front()]));
  }
  std::array<double, 4> numbers{};
  std::transform(parts.begin(), parts.end(), numbers.begin(), number_in);
  for (const double number : numbers) {
    has_fraction_ = has_fraction_ || number != std::floor(number);
    has_pixels_ = has_pixels_ || number >= 2;
  }
  const auto [x, y, third, fourth] = numbers;
  return rounded_box(x, y, corners_ ? third - x : third, corners_ ? fourth - y : fourth);
}

}  // namespace gaussid
