#pragma once

// A caller's arrays, of any layout, as the library's inputs. They are read where they lie.

#include "gaussid/dataset.h"

namespace gaussid::python {

struct Strided {
  std::shared_ptr<const void> owner;
  const void* data = nullptr;
  int bits = 0;                           ///< Of an element: an unsigned integer in images, a float in matrices.
  std::array<Index, 4> shape{}, steps{};  ///< Steps count elements, and may be negative.
};

/// Their paths are the name and a number from 0.
std::vector<Sample> numbered_samples(std::string_view name, Index count);

/// Each batch is images x height x width x channels, of which there are one, or three and perhaps alpha.
Dataset dataset_of_images(std::vector<Strided> batches);

/// Reading a row that is not finite throws Error.
Dataset dataset_of_rows(Strided matrix, FeatureKind kind);

Matrix<float> finite_copy(const Strided& matrix);

/// Whatever their values.
std::shared_ptr<const FeatureRows> rows_in(Strided matrix);

}  // namespace gaussid::python
