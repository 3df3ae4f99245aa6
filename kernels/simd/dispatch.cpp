#include <fmt/core.h>

#include <limits>

#include "gaussid/error.h"
#include "kernels/simd/kernels.h"
#include "kernels/slot_pool.h"

namespace gaussid {

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets{InstructionSet::baseline};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw")) {
    sets.push_back(InstructionSet::avx512);
  }
#endif
  return sets;
}

namespace simd {

namespace baseline {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
}

const Kernels& kernels(std::optional<InstructionSet> instruction_set) {
  static const InstructionSet kWidest = instruction_sets().back();
  const InstructionSet chosen = instruction_set.value_or(kWidest);
  if (chosen > kWidest) {
    throw Error(fmt::format("this CPU has no {}; its widest instruction set is {}", name_of(chosen), name_of(kWidest)));
  }
#ifdef __x86_64__
  if (chosen == InstructionSet::avx512) return avx512::kKernels;
  if (chosen == InstructionSet::avx2) return avx2::kKernels;
#endif
  return baseline::kKernels;
}

double spectral_value(MatrixFunction function, double exponent, double value, double largest) {
  if (function == MatrixFunction::exp) return std::exp(value);
  if (function == MatrixFunction::identity) return value;
  const double positive = value > 0 ? value : 1e-16 * largest;
  if (function == MatrixFunction::log) return std::log(positive);
  return exponent == 0.5 ? std::sqrt(positive) : std::pow(positive, exponent);
}

namespace {

std::vector<float> to_floats(const std::vector<double>& values) { return {values.begin(), values.end()}; }

class SimdDescriber final : public Describer {
 public:
  SimdDescriber(const math::Plan& plan, const Kernels& kernels, StageSeconds* profile)
      : plan_(plan),
        kernels_(kernels),
        profile_(profile),
        column_weights_(to_floats(math::column_weights(plan.geometry))),
        linear_levels_(to_floats(math::linear_levels())),
        workspaces_(std::numeric_limits<int>::max(), [this](int) {
          return std::make_unique<Matrix<std::byte>>(1, static_cast<Index>(kernels_.describe_workspace(plan_)));
        }) {}

  void describe(const std::uint8_t* pixels, FloatRows rows) const override {
    const auto workspace = workspaces_.take(true);
    kernels_.describe({&plan_, column_weights_.data(), linear_levels_.data(), pixels, rows.rows(), rows.data(),
                       rows.stride(), workspace->data(), profile_});
  }

  Index batch_size() const override { return 8; }

 private:
  math::Plan plan_;
  const Kernels& kernels_;
  StageSeconds* profile_;
  std::vector<float> column_weights_, linear_levels_;
  mutable SlotPool<Matrix<std::byte>> workspaces_;
};

}  // namespace

std::unique_ptr<Describer> make_describer(const math::Plan& plan, InstructionSet instruction_set,
                                          StageSeconds* profile) {
  return std::make_unique<SimdDescriber>(plan, kernels(instruction_set), profile);
}

}  // namespace simd
}  // namespace gaussid
