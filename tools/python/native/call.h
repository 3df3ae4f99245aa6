#pragma once

// What all bindings share: running a call without the GIL, and passing arrays and text.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "tools/cli/arguments.h"
#include "tools/python/native/in_memory.h"

namespace gaussid::python {

namespace nb = nanobind;
using cli::Arguments;
using HostArray = nb::ndarray<nb::ro, nb::device::cpu>;

void bind_datasets(nb::module_& module);
void bind_device(nb::module_& module);
void bind_gallery(nb::module_& module);
void bind_matching(nb::module_& module);
void bind_models(nb::module_& module);
void bind_spd(nb::module_& module);

/// Runs `work` without the GIL and within the arguments' threads. Ctrl-C stops it, and its notices become warnings.
void run_call(Arguments arguments, const std::function<void(const Arguments&)>& work);

/// The same, for work that has a result.
template <class Work>
auto call(const Arguments& arguments, const Work& work) {
  std::optional<decltype(work(arguments))> result;
  run_call(arguments, [&](const Arguments& watched) { result.emplace(work(watched)); });
  return std::move(*result);
}

Arguments with_inputs(Arguments arguments, const nb::list& paths);

Strided strided(const HostArray& array);

/// NumPy takes over the memory.
template <class T>
nb::ndarray<nb::numpy, T> to_numpy(Matrix<T> matrix) {
  auto* kept = new Matrix<T>(std::move(matrix));
  const nb::capsule owner(kept, [](void* memory) noexcept { delete static_cast<Matrix<T>*>(memory); });
  return {kept->data(), {static_cast<std::size_t>(kept->rows()), static_cast<std::size_t>(kept->cols())}, owner};
}

template <class T>
nb::ndarray<nb::numpy, T> to_numpy(const std::vector<T>& row) {
  return to_numpy(Matrix<T>::copy_of(MatrixView(row.data(), 1, std::ssize(row))));
}

/// File names need not be UTF-8, so they and all text that may hold them pass as Python's own file functions pass them.
nb::str to_python(std::string_view text);
std::string from_python(nb::handle text);
std::vector<std::string> all_from_python(const nb::list& texts);

}  // namespace gaussid::python
