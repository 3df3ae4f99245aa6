#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gaussid/matrix.h"
#include "gaussid/names.h"

namespace gaussid {

enum class Device { automatic, cpu, cuda };
constexpr std::array<std::string_view, 3> names_of(Device) { return {"auto", "cpu", "cuda"}; }

/// `single` is the tuned path; `exact` works in double precision.
enum class Precision { single, exact };
constexpr std::array<std::string_view, 2> names_of(Precision) { return {"single", "double"}; }

enum class InstructionSet { baseline, avx2, avx512 };
constexpr std::array<std::string_view, 3> names_of(InstructionSet) { return {"baseline", "avx2", "avx512"}; }

/// Hears what a long call has to say. Either function may be empty; calls come from any thread, one at a time.
struct Monitor {
  std::function<void(const std::string& message)> on_notice;
  std::function<void(std::string_view stage, Index done, Index total)> on_progress;

  void notice(const std::string& message) const {
    if (on_notice) on_notice(message);
  }
};

/// Where and how precisely to compute. None of it changes a result beyond rounding.
struct ComputeOptions {
  Device device = Device::automatic;
  std::optional<int> gpu;  ///< Default: extraction uses every GPU, linear algebra the first.
  Precision precision = Precision::single;
  std::optional<InstructionSet> instruction_set;  ///< Default: the widest that this CPU has.
  Monitor monitor;
};

/// The instruction sets that this CPU and this build have, the widest last.
std::vector<InstructionSet> instruction_sets();

struct Gpu {
  std::string name;
  std::size_t memory_bytes = 0;
};

struct GpuSurvey {
  std::vector<Gpu> gpus;
  std::string why_none;
};

GpuSurvey survey_gpus();

/// The threads that gaussid uses now: the process's cores, within its container's CPU quota and any ThreadLimit.
int thread_count();

/// Limits the threads of all gaussid calls while it lives.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);

 private:
  std::shared_ptr<void> control_;
};

}  // namespace gaussid
