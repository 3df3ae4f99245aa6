// The exact CUDA path: integral images and patch matrices by kernels, their eigendecomposition by cuSOLVER, and the
// regions on the host.

#include "kernels/cuda/backend.h"
#include "kernels/cuda/exact_kernels.cuh"
#include "kernels/cuda/libraries.h"
#include "kernels/reference/reference.h"
#include "kernels/slot_pool.h"

namespace gaussid::cuda {
namespace {

using math::Plan;

// cuSOLVER's batched solvers overflow their workspace size, or fail, on much larger batches.
constexpr Index kMatricesPerCall = 24'576;
// Integral images take 350 bytes a pixel, however few the patches are.
constexpr Index kPixelsPerBatch = 1 << 17;
constexpr Index kLargestSize = math::kMaxPixelFeatures + 1;
constexpr int kSlotsPerGpu = 16;

Index cells_of(const Plan& plan) { return Index{plan.geometry.grid_rows} * plan.geometry.grid_cols; }

class ExactSlot {
 public:
  /// `gpu` must be the thread's.
  ExactSlot(const Plan& plan, int gpu, Index capacity)
      : plan_(plan),
        gpu_(gpu),
        cusolver_(make_cusolver(stream_)),
        pixels_(device_array<std::uint8_t>(capacity * plan.geometry.image_bytes())),
        linear_levels_(stream_.upload<double>(math::linear_levels())),
        features_(device_array<double>(capacity * plan.geometry.pixels() * math::kMaxPixelFeatures)),
        integrals_(device_array<double>(capacity * (plan.geometry.height + 1) * (plan.geometry.width + 1) *
                                        (math::kMaxPixelFeatures + math::triangle(math::kMaxPixelFeatures)))),
        matrices_(device_array<double>(capacity * cells_of(plan) * kLargestSize * kLargestSize)),
        eigenvalues_(device_array<double>(capacity * cells_of(plan) * kLargestSize)),
        vectors_(device_array<double>(capacity * cells_of(plan) * math::kMaxCellLength)),
        host_vectors_(pinned_array<double>(capacity * cells_of(plan) * math::kMaxCellLength)),
        statuses_(device_array<int>(kMatricesPerCall)) {
    syevjInfo_t parameters = nullptr;
    GAUSSID_CUSOLVER(cusolverDnCreateSyevjInfo)(&parameters);
    jacobi_ = Owned<syevjInfo_t>(parameters, GAUSSID_CUSOLVER(cusolverDnDestroySyevjInfo).address());
  }

  void describe(const std::uint8_t* pixels, FloatRows rows) {
    use_gpu(gpu_);
    const math::Geometry& geometry = plan_.geometry;
    stream_.copy(pixels_.get(), pixels, rows.rows() * geometry.image_bytes());
    for (const math::BlockPlan& block : std::span(plan_.blocks, plan_.block_count)) {
      const ExactJob job{
          geometry,        block.space,        block.embedding,      plan_.epsilon,   plan_.scale_patches,
          rows.rows(),     pixels_.get(),      linear_levels_.get(), features_.get(), integrals_.get(),
          matrices_.get(), eigenvalues_.get(), vectors_.get()};
      stream_.launch(exact_features_kernel, blocks_for(job.images * geometry.pixels()), kThreads, job);
      if (geometry.two_level()) flatten_patches(job);
      const Index width = geometry.two_level() ? block.cell_length : math::kMaxPixelFeatures;
      stream_.copy(host_vectors_.get(), geometry.two_level() ? job.vectors : job.features, job.patches() * width);
      stream_.wait();
      const MatrixView<const double> cells(host_vectors_.get(), job.patches(), width);
      for (Index i = 0; i < job.images; ++i) {
        reference::summarize_regions(plan_, block, cells.row_range(i * cells_of(plan_), cells_of(plan_)), rows.row(i));
      }
    }
  }

 private:
  void flatten_patches(const ExactJob& job) {
    stream_.launch(row_sums_kernel, blocks_for(job.row_sums()), kThreads, job);
    stream_.launch(column_sums_kernel, blocks_for(job.column_sums()), kThreads, job);
    stream_.launch(patch_matrices_kernel, blocks_for(job.patches()), kThreads, job);
    const int size = job.size();
    for (Index first = 0; first < job.patches(); first += kMatricesPerCall) {
      diagonalize(size, job.matrices + first * size * size, job.eigenvalues + first * size,
                  static_cast<int>(std::min(kMatricesPerCall, job.patches() - first)));
    }
    stream_.launch(flatten_spectra_kernel, blocks_for(job.patches()), kThreads, job);
  }

  void diagonalize(int size, double* matrices, double* eigenvalues, int count) {
    int needed = 0;
    GAUSSID_CUSOLVER(cusolverDnDsyevjBatched_bufferSize)
    (cusolver_.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, size, matrices, size, eigenvalues, &needed,
     jacobi_.get(), count);
    if (needed > workspace_length_) {
      workspace_ = device_array<double>(needed);
      workspace_length_ = needed;
    }
    GAUSSID_CUSOLVER(cusolverDnDsyevjBatched)
    (cusolver_.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, size, matrices, size, eigenvalues,
     workspace_.get(), needed, statuses_.get(), jacobi_.get(), count);
    std::vector<int> statuses(count);
    stream_.copy(statuses.data(), statuses_.get(), count);
    stream_.wait();
    for (const int status : statuses) check_status(status, "cuSOLVER's eigendecomposition of a patch");
  }

  const Plan& plan_;
  int gpu_;
  Stream stream_;
  Owned<cusolverDnHandle_t> cusolver_;
  Owned<syevjInfo_t> jacobi_;
  Array<std::uint8_t> pixels_;
  Array<double> linear_levels_, features_, integrals_, matrices_, eigenvalues_, vectors_, host_vectors_;
  Array<int> statuses_;
  Array<double> workspace_ = device_array<double>(1);
  int workspace_length_ = 1;
};

class ExactDescriber final : public Describer {
 public:
  ExactDescriber(const Plan& plan, const std::vector<int>& gpus)
      : plan_(plan),
        batch_(
            std::max<Index>(std::min(kMatricesPerCall / cells_of(plan), kPixelsPerBatch / plan.geometry.pixels()), 1)),
        pool_(kSlotsPerGpu * static_cast<int>(gpus.size()), [this, gpus](int index) {
          const int gpu = gpus[index % gpus.size()];
          use_gpu(gpu);
          return std::make_unique<ExactSlot>(plan_, gpu, batch_);
        }) {}

  void describe(const std::uint8_t* pixels, FloatRows rows) const override {
    const auto slot = pool_.take(true);
    for (Index first = 0; first < rows.rows(); first += batch_) {
      slot->describe(pixels + first * plan_.geometry.image_bytes(),
                     rows.row_range(first, std::min(batch_, rows.rows() - first)));
    }
  }

  Index batch_size() const override { return batch_; }

 private:
  Plan plan_;
  Index batch_;
  mutable SlotPool<ExactSlot> pool_;
};

}  // namespace

std::unique_ptr<Describer> make_exact_describer(const Plan& plan, const std::vector<int>& gpus) {
  return std::make_unique<ExactDescriber>(plan, gpus);
}

}  // namespace gaussid::cuda
