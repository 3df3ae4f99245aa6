#pragma once

#include "gaussid/diagnostics.h"
#include "host/core/stopwatch.h"

namespace gaussid {

/// What the parts of a benchmark share: the images, the stopwatch's rule, and the figures so far.
struct Bench {
  const Dataset& dataset;
  DescriptorOptions descriptor;  ///< With a size.
  double seconds;
  std::vector<Index> samples;
  std::vector<Image> decoded, resized;  ///< Of the samples.
  Benchmark result;

  /// Calls per second, after one call to warm up.
  double repeat(const std::function<void()>& work) const {
    work();
    const Stopwatch watch;
    double calls = 0;
    for (; calls == 0 || watch.seconds() < seconds; ++calls) work();
    return calls / watch.seconds();
  }

  /// The resized images over and over, a row each.
  Matrix<std::uint8_t> pixels(Index count) const {
    Matrix<std::uint8_t> all(count, std::ssize(resized.front().rgb));
    for (Index i = 0; i < count; ++i) std::copy_n(resized[i % resized.size()].rgb.data(), all.cols(), &all(i, 0));
    return all;
  }
};

/// Reading, decoding, resizing and writing, and all of a face descriptor, on one thread.
void time_host_stages(Bench& bench);

/// Also adds it to the figures.
Limit measure_cpu_limit(Bench& bench, InstructionSet set);

/// The stages of a Gaussian descriptor's tuned path, and the limits that they are held against.
void time_cpu_stages(Bench& bench, InstructionSet set);
void time_gpu_stages(Bench& bench, int gpu);

}  // namespace gaussid
