// Resizing on the device, in double precision. The filters are made there too: mixed sizes need a pair for each image.

#include "gaussid/on_device.h"
#include "kernels/cuda/resizer.h"
#include "kernels/cuda/threads.cuh"

namespace gaussid::cuda {
namespace {

using math::Bicubic;

/// A batch of larger images holds fewer of them.
constexpr Index kUsualSourceBytes = 64 << 10;
constexpr int kPixelsPerThread = 4;

/// A block per pass.
__global__ void filters_kernel(const ResizePass* passes) {
  const ResizePass pass = passes[blockIdx.x];
  if (!pass.makes_filter) return;
  for (int i = static_cast<int>(threadIdx.x); i < pass.filter.target; i += kThreads) {
    pass.first[i] = pass.filter.write_weights(i, pass.weights + Index{i} * pass.taps);
  }
}

/// Runs every second pass, with `parts` blocks for each.
__global__ void resample_kernel(const ResizePass* passes, unsigned parts) {
  const ResizePass pass = passes[Index{2} * (blockIdx.x / parts)];
  const Index along = pass.vertical ? pass.in.row_stride : pass.in.pixel_stride;
  const Index across = pass.vertical ? pass.in.pixel_stride : pass.in.row_stride;
  const auto area = static_cast<unsigned>(pass.height * pass.width), width = static_cast<unsigned>(pass.width);
  for (unsigned pixel = blockIdx.x % parts * kThreads + threadIdx.x; pixel < area; pixel += parts * kThreads) {
    const Index y = pixel / width, x = pixel % width, output = pass.vertical ? y : x;
    const std::uint8_t* in = pass.in.data + (pass.vertical ? x : y) * across;
    std::uint8_t* const out = pass.out + Index{3} * pixel;
    if (pass.taps == 0) {
      for (int c = 0; c < 3; ++c) out[c] = in[output * along + c * pass.in.channel_stride];
      continue;
    }
    in += pass.first[output] * along;
    double sums[3] = {math::kLevelRounding, math::kLevelRounding, math::kLevelRounding};
    for (int t = 0; t < pass.taps; ++t) {
      const double weight = pass.weights[output * pass.taps + t];
      math::repeat(math::Fixed<3>{}, [&](int c) {
        sums[c] = std::fma(weight, static_cast<double>(in[t * along + c * pass.in.channel_stride]), sums[c]);
      });
    }
    math::repeat(math::Fixed<3>{}, [&](int c) {
      out[c] = static_cast<std::uint8_t>(math::smaller(math::larger(static_cast<int>(sums[c]), 0), 255));
    });
  }
}

/// A thread per byte.
__global__ void pack_kernel(StridedPixels in, int width, Index bytes, std::uint8_t* out) {
  const Index byte = global_thread(), pixel = byte / 3;
  if (byte >= bytes) return;
  out[byte] = in.data[pixel / width * in.row_stride + pixel % width * in.pixel_stride + byte % 3 * in.channel_stride];
}

StridedPixels packed(const std::uint8_t* data, int width) { return {data, Index{3} * width, 3, 1}; }

StridedPixels pixels_of(const DeviceImages& images, Index i) {
  return {images.data + i * images.image_stride, images.row_stride, images.pixel_stride, images.channel_stride};
}

template <class T>
Index aligned_bytes(Index count) {
  return (count * Index{sizeof(T)} + 7) / 8 * 8;
}

bool resamples(Bicubic filter) { return filter.source != filter.target; }

Index filter_bytes(Bicubic filter) {
  if (!resamples(filter)) return 0;
  return aligned_bytes<int>(filter.target) + aligned_bytes<double>(Index{filter.target} * filter.taps());
}

}  // namespace

Index Resizer::room_for(int height, int width, Index capacity) {
  return std::max(capacity * std::max(Index{3} * height * width, kUsualSourceBytes), kLargestUploadBytes);
}

Index Resizer::scratch_for(Bicubic vertical, Bicubic horizontal) {
  const Index between =
      std::min(Index{vertical.target} * horizontal.source, Index{horizontal.target} * vertical.source);
  return filter_bytes(vertical) + filter_bytes(horizontal) +
         (resamples(vertical) && resamples(horizontal) ? aligned_bytes<std::uint8_t>(3 * between) : 0);
}

Resizer::Resizer(int height, int width, Index capacity)
    : height_(height),
      width_(width),
      capacity_(capacity),
      room_(room_for(height, width, capacity)),
      staging_(pinned_array<std::uint8_t>(room_)),
      sources_(device_array<std::uint8_t>(room_)),
      scratch_(device_array<std::uint8_t>(room_)),
      pixels_(device_array<std::uint8_t>(capacity * image_bytes())),
      host_passes_(pinned_array<ResizePass>(2 * capacity)),
      passes_(device_array<ResizePass>(2 * capacity)) {}

void Resizer::clear() { count_ = staged_bytes_ = scratch_bytes_ = 0; }

Index Resizer::staged_count() const {
  if (count_ == 0) throw Error("an image is too large to be resized on the GPU");
  return count_;
}

Index Resizer::stage(const std::uint8_t* resized, Index count) {
  clear();
  count = std::min(count, capacity_);
  staged_bytes_ = count * image_bytes();
  std::copy_n(resized, staged_bytes_, staging_.get());
  return count;
}

Index Resizer::stage(std::span<const Image> images) {
  clear();
  for (const Image& image : images) {
    if (staged_bytes_ + std::ssize(image.rgb) > room_) break;
    if (!add(packed(sources_.get() + staged_bytes_, image.width), image.height, image.width)) break;
    std::copy(image.rgb.begin(), image.rgb.end(), staging_.get() + staged_bytes_);
    staged_bytes_ += std::ssize(image.rgb);
  }
  return staged_count();
}

Index Resizer::stage(const DeviceImages& images, Index first) {
  clear();
  for (Index i = first; i < images.count; ++i) {
    if (!add(pixels_of(images, i), images.height, images.width)) break;
  }
  return staged_count();
}

template <class T>
T* Resizer::take_scratch(Index count) {
  return reinterpret_cast<T*>(scratch_.get() + std::exchange(scratch_bytes_, scratch_bytes_ + aligned_bytes<T>(count)));
}

ResizePass Resizer::pass(StridedPixels in, std::uint8_t* out, bool vertical, Bicubic filter, int across,
                         const ResizePass* earlier) {
  ResizePass pass{in, out, vertical ? filter.target : across, vertical ? across : filter.target, vertical, filter};
  if (!resamples(filter)) return pass;
  pass.taps = filter.taps();
  pass.makes_filter =
      earlier == nullptr || earlier->filter.source != filter.source || earlier->filter.target != filter.target;
  pass.first = pass.makes_filter ? take_scratch<int>(filter.target) : earlier->first;
  pass.weights = pass.makes_filter ? take_scratch<double>(Index{filter.target} * pass.taps) : earlier->weights;
  return pass;
}

bool Resizer::add(StridedPixels in, int height, int width) {
  const Bicubic vertical{height, height_}, horizontal{width, width_};
  if (count_ == capacity_ || scratch_bytes_ + scratch_for(vertical, horizontal) > room_) return false;
  ResizePass* const passes = &host_passes_[2 * count_];
  const auto earlier = [&](int step) { return count_ > 0 ? passes + step - 2 : nullptr; };
  // An axis that keeps its length takes no pass.
  const bool both = resamples(vertical) && resamples(horizontal);
  const bool height_last = both ? !math::height_goes_first(vertical, horizontal) : resamples(vertical);
  const Bicubic first = height_last ? horizontal : vertical, last = height_last ? vertical : horizontal;
  passes[0] = {};
  if (both) {
    auto* const between = take_scratch<std::uint8_t>(Index{3} * first.target * last.source);
    passes[0] = pass(in, between, !height_last, first, last.source, earlier(0));
    in = packed(between, passes[0].width);
  }
  passes[1] = pass(in, pixels_.get() + count_ * image_bytes(), height_last, last, first.target, earlier(1));
  ++count_;
  return true;
}

void Resizer::upload(const Stream& stream) const {
  stream.copy(count_ > 0 ? sources_.get() : pixels_.get(), staging_.get(), staged_bytes_);
  stream.copy(passes_.get(), host_passes_.get(), 2 * count_);
}

void Resizer::resize(const Stream& stream) const {
  const auto parts = static_cast<unsigned>(blocks_for(Index{height_} * width_ / kPixelsPerThread + 1));
  stream.launch(filters_kernel, 2 * count_, kThreads, passes_.get());
  for (int step = 0; step < 2; ++step) {
    stream.launch(resample_kernel, count_ * parts, kThreads, passes_.get() + step, parts);
  }
}

Matrix<std::uint8_t> resize(int gpu, std::span<const Image> images, int height, int width) {
  constexpr Index kBatch = 16;
  use_gpu(gpu);
  const Stream stream;
  Resizer resizer(height, width, std::min(kBatch, std::ssize(images)));
  Matrix<std::uint8_t> pixels(std::ssize(images), Index{3} * height * width);
  for (Index first = 0, count = 0; first < pixels.rows(); first += count) {
    count = resizer.stage(images.subspan(first));
    resizer.upload(stream);
    resizer.resize(stream);
    stream.copy(&pixels(first, 0), resizer.pixels(), count * pixels.cols());
    stream.wait();
  }
  return pixels;
}

std::vector<Image> download(const DeviceImages& images, Index first, Index count) {
  use_gpu(images.gpu);
  const Stream stream;
  const Index bytes = Index{3} * images.height * images.width;
  const Array<std::uint8_t> buffer = device_array<std::uint8_t>(bytes);
  std::vector<Image> result(count, {images.height, images.width, std::vector<std::uint8_t>(bytes)});
  for (Index i = 0; i < count; ++i) {
    stream.launch(pack_kernel, blocks_for(bytes), kThreads, pixels_of(images, first + i), images.width, bytes,
                  buffer.get());
    stream.copy(result[i].rgb.data(), buffer.get(), bytes);
  }
  stream.wait();
  return result;
}

}  // namespace gaussid::cuda
