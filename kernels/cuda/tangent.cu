// Region matrices on a GPU, in double precision: the exponential and the whitening by products in shared memory, a
// block per matrix, and the logarithm by a warp per matrix.

#include "kernels/cuda/backend.h"
#include "kernels/cuda/lane_matrix.cuh"
#include "kernels/cuda/runtime.h"

namespace gaussid::cuda {
namespace {

constexpr int kSide = 48, kTileThreads = 16, kTile = kSide / kTileThreads;
constexpr int kProductThreads = kTileThreads * kTileThreads;
static_assert(math::kMaxCellLength + 1 <= kSide);

using Square = double[kSide][kSide + 1];

/// Calls body(row, col, k) for the thread's elements, k counting them.
template <class Body>
__device__ __forceinline__ void for_tile(const Body& body) {
  const int row = static_cast<int>(threadIdx.x) / kTileThreads, col = static_cast<int>(threadIdx.x) % kTileThreads;
  math::repeat(math::Fixed<kTile * kTile>{},
               [&](int k) { body(row + k / kTile * kTileThreads, col + k % kTile * kTileThreads, k); });
}

/// out = factor a bᵀ + diagonal I, where `out` may be an operand.
__device__ void multiply(int n, double factor, const Square& a, const Square& b, double diagonal, Square& out) {
  double sums[kTile * kTile] = {};
  __syncthreads();
  for (int t = 0; t < n; ++t) for_tile([&](int i, int j, int k) { sums[k] += a[i][t] * b[j][t]; });
  __syncthreads();
  for_tile([&](int i, int j, int k) { out[i][j] = factor * sums[k] + (i == j ? diagonal : 0); });
}

__device__ void store(int n, const Square& from, double* to) {
  for_tile([&](int i, int j, int) {
    if (i < n && j < n) to[i * n + j] = from[i][j];
  });
}

/// By scaling and squaring. No region's logarithm has an eigenvalue past 40, so nine terms reach double precision.
__global__ void __launch_bounds__(kProductThreads) exp_kernel(int n, const float* flattened, double* matrices) {
  constexpr int kSquarings = 8, kTerms = 9;
  __shared__ Square small, sum;
  const float* const vector = flattened + Index{blockIdx.x} * math::triangle(n);
  for_tile([&](int i, int j, int) {
    const int at = math::half_vector_index(n, math::larger(i, j), math::smaller(i, j));
    small[i][j] = i < n && j < n ? vector[at] / (math::half_vector_weight<double>(i, j) * (1 << kSquarings)) : 0;
    sum[i][j] = small[i][j] / kTerms + (i == j ? 1 : 0);
  });
  for (int term = kTerms - 1; term > 0; --term) multiply(n, 1.0 / term, small, sum, 1, sum);
  for (int i = 0; i < kSquarings; ++i) multiply(n, 1, sum, sum, 0, sum);
  store(n, sum, matrices + Index{blockIdx.x} * n * n);
}

__global__ void __launch_bounds__(kProductThreads)
    whiten_kernel(int n, const double* whitener, const double* matrices, double* whitened) {
  __shared__ Square w, x;
  const Index start = Index{blockIdx.x} * n * n;
  for_tile([&](int i, int j, int) {
    w[i][j] = i < n && j < n ? whitener[i * n + j] : 0;
    x[i][j] = i < n && j < n ? matrices[start + i * n + j] : 0;
  });
  multiply(n, 1, w, x, 0, x);
  multiply(n, 1, x, w, 0, x);
  store(n, x, whitened + start);
}

/// For n up to N: the matrix is padded with a multiple of the identity, which the logarithm keeps apart.
template <int N>
__global__ void __launch_bounds__(32)
    log_kernel(int n, const __grid_constant__ math::LogShifts shifts, const double* matrices, float* flattened) {
  using Matrix = LaneMatrix<double, N, false, 32>;
  __shared__ typename Matrix::Shared shared;
  const double* const in = matrices + Index{blockIdx.x} * n * n;
  float* const out = flattened + Index{blockIdx.x} * math::triangle(n);
  Matrix matrix(shared, static_cast<int>(threadIdx.x));
  matrix.for_elements([&](int row, int col, double& element) {
    element = row < n && col < n ? in[row * n + col] : row == col ? in[0] : 0;
  });
  matrix.take_log(shifts, false);
  matrix.for_elements([&](int row, int col, double element) {
    if (row > col || col >= n) return;
    out[math::half_vector_index(n, col, row)] =
        static_cast<float>(element * math::half_vector_weight<double>(row, col));
  });
}

/// Thread t sums column t modulo the length, over every `parts`-th row.
__global__ void column_sums_kernel(const float* rows, Index count, Index length, Index parts, double* sums) {
  const Index thread = global_thread();
  if (thread >= parts * length) return;
  double sum = 0;
  for (Index row = thread / length; row < count; row += parts) sum += rows[row * length + thread % length];
  sums[thread] = sum;
}

class GpuRegionMatrices final : public spd::RegionMatrices {
 public:
  /// `gpu` must be the thread's.
  GpuRegionMatrices(int gpu, int size, ConstFloatRows flattened)
      : gpu_(gpu),
        size_(size),
        count_(flattened.rows()),
        length_(flattened.cols()),
        parts_(std::min<Index>(count_, 64)),
        flattened_(stream_.temporary<float>(count_ * length_)),
        matrices_(stream_.temporary<double>(count_ * size * size)),
        whitened_(stream_.temporary<double>(count_ * size * size)),
        whitener_(stream_.temporary<double>(Index{size} * size)),
        sums_(stream_.temporary<double>(parts_ * length_)) {
    stream_.copy(device_rows(), flattened);
    stream_.launch(exp_kernel, count_, kProductThreads, size, flattened_.get(), matrices_.get());
    stream_.wait();
  }

  Matrix<double> mean_log_at(MatrixView<const double> whitener) override {
    take_logs(whitener);
    stream_.launch(column_sums_kernel, blocks_for(parts_ * length_), kThreads, flattened_.get(), count_, length_,
                   parts_, sums_.get());
    const Matrix<double> sums(parts_, length_), mean(1, length_);
    stream_.copy(sums.data(), sums_.get(), parts_ * length_);
    stream_.wait();
    for (Index i = 0; i < parts_ * length_; ++i) mean(0, i % length_) += sums.data()[i] / static_cast<double>(count_);
    return spd::unflattened(size_, mean);
  }

  void logs_at(MatrixView<const double> whitener, FloatRows flattened) override {
    take_logs(whitener);
    stream_.copy(flattened, device_rows());
    stream_.wait();
  }

 private:
  FloatRows device_rows() const { return {flattened_.get(), count_, length_}; }

  void take_logs(MatrixView<const double> whitener) {
    use_gpu(gpu_);
    stream_.copy(whitener_.get(), whitener.data(), whitener.cols());
    stream_.launch(whiten_kernel, count_, kProductThreads, size_, whitener_.get(), matrices_.get(), whitened_.get());
    const auto kernel = size_ <= 9    ? log_kernel<9>
                        : size_ <= 37 ? log_kernel<37>
                                      : log_kernel<math::kMaxCellLength + 1>;
    stream_.launch(kernel, count_, 32, size_, math::widest_log_shifts(), whitened_.get(), flattened_.get());
  }

  int gpu_, size_;
  Index count_, length_, parts_;
  Stream stream_ = Stream::of_calling_thread();
  Temporary<float> flattened_;
  Temporary<double> matrices_, whitened_, whitener_, sums_;
};

}  // namespace

std::unique_ptr<spd::RegionMatrices> make_region_matrices(int gpu, int size, ConstFloatRows flattened) {
  use_gpu(gpu);
  return std::make_unique<GpuRegionMatrices>(gpu, size, flattened);
}

}  // namespace gaussid::cuda
