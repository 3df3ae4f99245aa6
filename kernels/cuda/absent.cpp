#include "gaussid/error.h"
#include "kernels/cuda/backend.h"

namespace gaussid {
namespace {
constexpr const char* kAbsent = "this gaussid was built without CUDA";
}

GpuSurvey survey_gpus() { return {{}, kAbsent}; }

namespace cuda {

int gpu_count() { return 0; }

std::unique_ptr<TunedDescriber> make_tuned_describer(const math::Plan&, const std::vector<int>&, bool,
                                                     const Compaction*) {
  throw Error(kAbsent);
}

Matrix<std::uint8_t> resize(int, std::span<const Image>, int, int) { throw Error(kAbsent); }

std::unique_ptr<Describer> make_exact_describer(const math::Plan&, const std::vector<int>&) { throw Error(kAbsent); }

template <class T>
std::unique_ptr<Algebra<T>> make_algebra(int, double) {
  throw Error(kAbsent);
}

std::unique_ptr<spd::RegionMatrices> make_region_matrices(int, int, ConstFloatRows) { throw Error(kAbsent); }

std::shared_ptr<void> keep_current_gpu() { return nullptr; }
std::shared_ptr<void> allocate(int, Index) { throw Error(kAbsent); }
void copy_bytes(int, void*, const void*, Index) { throw Error(kAbsent); }
void await(const DeviceImages&) { throw Error(kAbsent); }
std::vector<Image> download(const DeviceImages&, Index, Index) { throw Error(kAbsent); }

Profile profile(const math::Plan&, int, std::span<const Image>) { throw Error(kAbsent); }

template std::unique_ptr<Algebra<float>> make_algebra(int, double);
template std::unique_ptr<Algebra<double>> make_algebra(int, double);

}  // namespace cuda
}  // namespace gaussid
