// Extraction from a GPU's memory to the same GPU's.

#include "gaussid/on_device.h"
#include "host/image/codecs.h"
#include "tools/python/native/call.h"

namespace gaussid::python {
namespace {

using DevicePixels = nb::ndarray<const std::uint8_t, nb::device::cuda>;
/// For the images, their rows, their columns and their channels: an axis of the array, or none.
using Axes = std::vector<std::optional<std::size_t>>;

DeviceImages images_in(const DevicePixels& pixels, const Axes& axes) {
  const auto size = [&](int role) { return axes.at(role) ? static_cast<Index>(pixels.shape(*axes[role])) : 1; };
  const auto step = [&](int role) { return size(role) > 1 ? pixels.stride(*axes[role]) : 0; };
  check_image_size(size(1), size(2));
  return {pixels.data(),
          pixels.device_id(),
          size(0),
          static_cast<int>(size(1)),
          static_cast<int>(size(2)),
          step(0),
          step(1),
          step(2),
          step(3)};
}

nb::ndarray<nb::array_api, float> extract_on_device(const DeviceExtractor& extractor, const DevicePixels& pixels,
                                                    const Axes& axes, const Arguments& options) {
  auto* rows =
      new DeviceRows(call(options, [&](const Arguments&) { return extractor.extract(images_in(pixels, axes)); }));
  const nb::capsule owner(rows, [](void* memory) noexcept { delete static_cast<DeviceRows*>(memory); });
  return {rows->data(),
          {static_cast<std::size_t>(rows->rows()), static_cast<std::size_t>(rows->cols())},
          owner,
          {},
          nb::dtype<float>(),
          nb::device::cuda::value,
          rows->gpu()};
}

/// None if the options ask for another device or leave the size to the first image, or this build cannot use the GPU.
std::optional<DeviceExtractor> extractor_on(int gpu, const Model* model, const Arguments& options) {
  ComputeOptions compute = options.job.compute;  // Without the call's monitor, which the extractor would outlive.
  const DescriptorOptions descriptor = cli::recipe_of(options).descriptor.value_or(DescriptorOptions{});
  if (compute.device == Device::cpu || compute.gpu.value_or(gpu) != gpu || !descriptor.has_size()) return std::nullopt;
  if (compute.device == Device::automatic && gpu >= std::ssize(survey_gpus().gpus)) return std::nullopt;
  compute.gpu = gpu;
  return call(options, [&](const Arguments&) {
    return model != nullptr ? DeviceExtractor(*model, compute) : DeviceExtractor(descriptor, compute);
  });
}

}  // namespace

void bind_device(nb::module_& module) {
  using nb::arg;
  nb::class_<DeviceExtractor>(module, "DeviceExtractor")
      .def_static("on", extractor_on, arg(), arg().none(), arg(), nb::keep_alive<0, 2>())
      .def("extract", extract_on_device);
}

}  // namespace gaussid::python
