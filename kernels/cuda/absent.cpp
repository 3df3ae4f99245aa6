#include "gaussid/error.h"
#include "kernels/cuda/backend.h"

namespace gaussid {
namespace {
constexpr const char* kAbsent = "this gaussid was built without CUDA";
}

GpuSurvey survey_gpus() { return {{}, kAbsent}; }

namespace cuda {

std::unique_ptr<Describer> make_tuned_describer(const math::Plan&, const std::vector<int>&, const Compaction*) {
  throw Error(kAbsent);
}

std::unique_ptr<Describer> make_exact_describer(const math::Plan&, const std::vector<int>&) { throw Error(kAbsent); }

template <class T>
std::unique_ptr<Algebra<T>> make_algebra(int, double) {
  throw Error(kAbsent);
}

std::unique_ptr<spd::RegionMatrices> make_region_matrices(int, int, ConstFloatRows) { throw Error(kAbsent); }

Profile profile(const math::Plan&, int, const std::uint8_t*, Index) { throw Error(kAbsent); }

template std::unique_ptr<Algebra<float>> make_algebra(int, double);
template std::unique_ptr<Algebra<double>> make_algebra(int, double);

}  // namespace cuda
}  // namespace gaussid
