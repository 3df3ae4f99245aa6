#pragma once

// Whether this machine computes the right numbers, and how fast.

#include "gaussid/dataset.h"

namespace gaussid {

struct Check {
  std::string way;      ///< Such as "cuda:0 single".
  std::string subject;  ///< What was computed.
  double error = 0;     ///< Relative to the CPU's double-precision reference.
  double tolerance = 0;
  std::string failure;  ///< Why it could not be computed.

  bool passed() const { return failure.empty() && error <= tolerance; }
};

/// Compares every way that the options allow with the reference, on built-in images.
std::vector<Check> check_devices(const ComputeOptions& compute = {});

struct Rate {
  std::string stage, way;
  int threads = 1;
  Index batch = 0;  ///< 0 where it does not apply.
  double images_per_second = 0;
  std::optional<double> share_of_limit;  ///< Of the peak arithmetic rate or the copy bandwidth, whichever binds.
};

struct Limit {
  std::string way;
  double operations_per_second = 0;  ///< Single-precision multiply-adds count as two. For the CPU, of one thread.
  double copy_bytes_per_second = 0;  ///< For a GPU, to the host.
};

struct Benchmark {
  std::string hardware, input;
  std::vector<Limit> limits;
  std::vector<Rate> rates;
};

struct BenchmarkOptions {
  DescriptorOptions descriptor;
  double seconds = 0.25;               ///< For each figure, at least.
  std::optional<Precision> precision;  ///< Default: both.
};

/// Without a dataset, on generated JPEG files.
Benchmark benchmark(const Dataset* dataset, const BenchmarkOptions& options = {}, const ComputeOptions& compute = {});

/// The CPU's name and cores, and each GPU's name.
std::string describe_hardware();

/// Writes a generated two-camera dataset of drawn figures, as JPEG files, into a new or empty folder.
void write_synthetic_dataset(const std::filesystem::path& folder, int identities, int shots = 1);

}  // namespace gaussid
