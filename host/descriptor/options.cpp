#include <fmt/format.h>

#include "gaussid/descriptor.h"
#include "gaussid/gray.h"
#include "host/core/ranges.h"
#include "host/face/face_describer.h"
#include "kernels/math/plan.h"

namespace gaussid {
namespace {

constexpr int kMaxPatch = 127, kMaxStrips = 255;
constexpr double kSmallestEpsilon = 1e-6, kLargestEpsilon = 100;

bool strips_fit(const DescriptorOptions& options) {
  const math::Geometry geometry = math::geometry_of(options);
  return geometry.grid_rows % geometry.halves() == 0;
}

/// The valid values of one field that are nearest below and above its present one.
std::string nearest_valid(const DescriptorOptions& given, int DescriptorOptions::*field, int largest) {
  DescriptorOptions options = given;
  const int present = given.*field;
  std::vector<int> values;
  for (const int step : {-1, 1}) {
    for (options.*field = present + step; options.*field >= 1 && options.*field <= largest; options.*field += step) {
      if (!strips_fit(options)) continue;
      values.push_back(options.*field);
      break;
    }
  }
  return fmt::format("{}", fmt::join(values, " or "));
}

void validate_gaussian(const DescriptorOptions& options) {
  if (options.colors.empty()) throw OptionError("color must name at least one of rgb, lab, hsv, nrng");
  require_range("patch", options.patch, 3, kMaxPatch);
  if (options.patch % 2 == 0) {
    throw OptionError(fmt::format("patch is {}, but must be odd; the nearest valid values are {} and {}", options.patch,
                                  options.patch - 1, options.patch + 1));
  }
  require_range("stride", options.stride, 1, options.height - 1);
  require_range("strips", options.strips, 1, kMaxStrips);
  require_range("epsilon", options.epsilon, kSmallestEpsilon, kLargestEpsilon);
  if (!strips_fit(options)) {
    const std::string heights = nearest_valid(options, &DescriptorOptions::height, kMaxSide);
    throw OptionError(fmt::format(
        "strips is {}, but the patch grid's {} rows are not a multiple of strips + 1; the nearest valid strips: {}{}",
        options.strips, math::geometry_of(options).grid_rows,
        nearest_valid(options, &DescriptorOptions::strips, kMaxSide),
        heights.empty() ? "" : "; or a size of height " + heights));
  }
}

}  // namespace

void validate(const DescriptorOptions& options) {
  const bool face = is_face_descriptor(options.descriptor);
  if (!face || options.has_size()) {
    require_range("size: the height", options.height, face ? 1 : 2, kMaxSide);
    require_range("size: the width", options.width, 1, kMaxSide);
  }
  (face ? face_descriptor(options.descriptor).validate : validate_gaussian)(options);
}

DescriptorOptions sized_for(DescriptorOptions options, const Image& first) {
  validate(options);
  if (options.has_size()) return options;
  const Box box = options.crop ? foreground_box(gray_levels(first)) : Box{0, 0, first.width, first.height};
  options.height = box.height;
  options.width = box.width;
  try {
    validate(options);
  } catch (const OptionError& failure) {
    throw Error(fmt::format("the first image gives the size, and {}; pass --size", failure.what()));
  }
  return options;
}

std::vector<Block> blocks_of(const DescriptorOptions& options) {
  validate(options);
  if (!options.has_size())
    throw OptionError(fmt::format("descriptor {} needs a size here", name_of(options.descriptor)));
  if (is_face_descriptor(options.descriptor)) return {{0, face_descriptor(options.descriptor).length(options)}};
  const math::Plan plan = math::make_plan(options);
  std::vector<Block> blocks;
  for (const math::BlockPlan& block : std::span(plan.blocks, plan.block_count)) {
    const int size = block.embedding == math::Embedding::mean ? 0 : matrix_size(block.embedding, block.cell_length);
    blocks.push_back({block.offset, Index{block.strip_length} * options.strips, options.strips, size});
  }
  return blocks;
}

}  // namespace gaussid
