#pragma once

// Boxes as lists spell them.

#include "gaussid/dataset.h"
#include "host/io/csv.h"

namespace gaussid {

/// The value, if all of the text is a finite number.
std::optional<double> real_number(std::string_view text);

/// Moves each edge to the nearest pixel border. A box with an area keeps at least one pixel.
Box rounded_box(double x, double y, double width, double height);

/// "10,20,48,128", or nothing.
std::string box_text(const std::optional<Box>& box);
std::optional<Box> box_from(std::string_view text);

/// The path, and after it the box if there is one: "frame.jpg [10,20,48,128]". It tells a row from all others.
std::string row_name(const std::string& path, const std::optional<Box>& box);

inline std::string row_name(const Sample& sample) { return row_name(sample.path, sample.box); }

/// The path and the box in a row's name.
Sample row_named(const std::string& name);

bool has_boxes(std::span<const Sample> samples);

/// The cells of the columns x, y, w and h, which are empty without a box.
std::array<std::string, 4> box_cells(const std::optional<Box>& box);

/// The columns of a list that hold its boxes, if any do.
class BoxColumns {
 public:
  BoxColumns() = default;
  /// Throws Error, naming the file, if the header has most of a box but not all of one.
  BoxColumns(const CsvRow& header, const std::string& file);

  /// Nothing if the cells are empty. Throws Error, without saying where, if they are not four numbers.
  std::optional<Box> read(const CsvRow& cells);

  /// Whether the boxes so far look like fractions of their frames.
  bool are_fractions() const { return has_fraction_ && !has_pixels_; }

 private:
  std::vector<Index> columns_;  ///< One, or four.
  bool corners_ = false;        ///< The last two numbers are the right and bottom edges.
  bool has_fraction_ = false, has_pixels_ = false;
};

}  // namespace gaussid
