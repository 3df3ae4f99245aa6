// Algebra by cuBLAS and cuSOLVER. They are column-major, so each sees our matrices transposed: operands swap places,
// and our lower triangles are their upper ones.

#include <fmt/core.h>

#include <list>

#include "kernels/cuda/backend.h"
#include "kernels/cuda/libraries.h"

namespace gaussid::cuda {
namespace {

// The eigensolver's workspace is about four times the matrix, and its 32-bit length is not checked for overflow.
constexpr Index kLargestOnDevice = 23'000;

cublasOperation_t cublas(Transpose op) { return op == Transpose::yes ? CUBLAS_OP_T : CUBLAS_OP_N; }

template <class T>
class CudaAlgebra final : public Algebra<T> {
  using In = MatrixView<const T>;
  using Out = MatrixView<T>;

 public:
  /// `gpu` must be the thread's.
  explicit CudaAlgebra(int gpu) : gpu_(gpu), cublas_(make_cublas(stream_)) {}

  void multiply(T alpha, In a, Transpose op_a, In b, Transpose op_b, T beta, Out c) override {
    if (c.empty()) return;
    const Operand left = place(a), right = place(b), out = place(c, beta != 0);
    by_precision<T>(GAUSSID_CUBLAS(cublasSgemm_v2), GAUSSID_CUBLAS(cublasDgemm_v2))(
        cublas_.get(), cublas(op_b), cublas(op_a), out.cols, out.rows, op_a == Transpose::no ? left.cols : left.rows,
        &alpha, right.data, right.stride, left.data, left.stride, &beta, out.data, out.stride);
    finish(out, c);
  }

  void add_gram(T alpha, In a, Transpose op, Out c) override {
    if (a.empty()) return;
    const Operand in = place(a), out = place(c);
    const T one = 1;
    by_precision<T>(GAUSSID_CUBLAS(cublasSsyrk_v2), GAUSSID_CUBLAS(cublasDsyrk_v2))(
        cublas_.get(), CUBLAS_FILL_MODE_UPPER, op == Transpose::no ? CUBLAS_OP_T : CUBLAS_OP_N, out.rows,
        op == Transpose::no ? in.cols : in.rows, &alpha, in.data, in.stride, &one, out.data, out.stride);
    finish(out, c);
  }

  bool factorize(Out a) override {
    if (a.empty()) return true;
    const Operand matrix = place(a);
    int length = 0;
    by_precision<T>(GAUSSID_CUSOLVER(cusolverDnSpotrf_bufferSize), GAUSSID_CUSOLVER(cusolverDnDpotrf_bufferSize))(
        cusolver(), CUBLAS_FILL_MODE_UPPER, matrix.rows, matrix.data, matrix.stride, &length);
    const Temporary<T> workspace = stream_.temporary<T>(length);
    by_precision<T>(GAUSSID_CUSOLVER(cusolverDnSpotrf), GAUSSID_CUSOLVER(cusolverDnDpotrf))(
        cusolver(), CUBLAS_FILL_MODE_UPPER, matrix.rows, matrix.data, matrix.stride, workspace.get(), length,
        status_.get());
    finish(matrix, a);
    const int failed_at = status();
    check_status(std::min(failed_at, 0), "cuSOLVER's Cholesky factorization");  // Negative for a wrong argument.
    return failed_at == 0;
  }

  void divide(Out rows, In factor, Transpose op) override {
    if (rows.empty()) return;
    const Operand triangle = place(factor), out = place(rows);
    const T one = 1;
    by_precision<T>(GAUSSID_CUBLAS(cublasStrsm_v2), GAUSSID_CUBLAS(cublasDtrsm_v2))(
        cublas_.get(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, cublas(op), CUBLAS_DIAG_NON_UNIT, out.cols, out.rows,
        &one, triangle.data, triangle.stride, out.data, out.stride);
    finish(out, rows);
  }

  std::vector<T> diagonalize(Out a) override {
    std::vector<T> values(a.rows());
    if (a.empty()) return values;
    const Operand matrix = place(a);
    if (a.rows() > kLargestOnDevice) return diagonalize_on_host(matrix, a);
    // cuSOLVER reads some of these values and its workspace before it writes them.
    const Temporary<T> device_values = stream_.zeros<T>(a.rows());
    auto* const solver = cusolver();
    int length = 0;
    Temporary<T> workspace;
    try {
      by_precision<T>(GAUSSID_CUSOLVER(cusolverDnSsyevd_bufferSize), GAUSSID_CUSOLVER(cusolverDnDsyevd_bufferSize))(
          solver, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_UPPER, matrix.rows, matrix.data, matrix.stride,
          device_values.get(), &length);
      if (length > 0) workspace = stream_.zeros<T>(length);
    } catch (const Error&) {
      // The workspace can exceed the free memory, or the limits of this version of cuSOLVER.
    }
    if (!workspace) return diagonalize_on_host(matrix, a);
    by_precision<T>(GAUSSID_CUSOLVER(cusolverDnSsyevd), GAUSSID_CUSOLVER(cusolverDnDsyevd))(
        cusolver(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_UPPER, matrix.rows, matrix.data, matrix.stride,
        device_values.get(), workspace.get(), length, status_.get());
    stream_.copy(values.data(), device_values.get(), a.rows());
    finish(matrix, a);
    check_status(status(), "cuSOLVER's eigendecomposition");
    return values;
  }

  std::shared_ptr<void> hold(In matrix) override {
    if (matrix.empty()) return nullptr;
    held_.push_front({matrix, place(matrix)});
    stream_.wait();
    return {nullptr, [this, entry = held_.begin()](void*) { held_.erase(entry); }};
  }

  void fetch(Out held) override {
    if (held.empty()) return;
    const Operand operand = place(held, false);
    if (!operand.temporary) stream_.copy(held, operand.view());
    stream_.wait();
  }

  bool on_gpu() const override { return true; }

 private:
  struct Operand {
    Temporary<T> temporary;  ///< Null for a part of a held matrix.
    T* data;
    int rows, cols, stride;

    Out view() const { return {data, rows, cols, stride}; }
  };

  struct Held {
    In host;
    Operand device;
  };

  Operand place(In matrix, bool upload = true) {
    use_gpu(gpu_);
    const int rows = narrow(matrix.rows()), cols = narrow(matrix.cols());
    for (const Held& held : held_) {
      const auto address = [](In view) { return reinterpret_cast<std::intptr_t>(view.data()); };
      const Index offset = (address(matrix) - address(held.host)) / Index{sizeof(T)};
      const Index row = offset / held.host.stride(), col = offset % held.host.stride();
      if (offset >= 0 && matrix.stride() == held.host.stride() && row + rows <= held.host.rows() &&
          col + cols <= held.host.cols()) {
        return {nullptr, &held.device.view()(row, col), rows, cols, held.device.stride};
      }
    }
    Operand operand{stream_.temporary<T>(matrix.rows() * cols), nullptr, rows, cols, std::max(cols, 1)};
    operand.data = operand.temporary.get();
    if (upload) stream_.copy(operand.view(), matrix);
    return operand;
  }

  std::vector<T> diagonalize_on_host(const Operand& matrix, Out host) {
    stream_.copy(host, matrix.view());
    stream_.wait();
    std::vector<T> values = make_cpu_algebra<T>()->diagonalize(host);
    stream_.copy(matrix.view(), host);  // It may be held.
    stream_.wait();
    return values;
  }

  void finish(const Operand& result, Out host) {
    if (result.temporary) stream_.copy(host, result.view());
    stream_.wait();
  }

  int status() {
    int value = 0;
    stream_.copy(&value, status_.get(), 1);
    stream_.wait();
    return value;
  }

  cusolverDnHandle_t cusolver() {
    if (!cusolver_) cusolver_ = make_cusolver(stream_);
    return cusolver_.get();
  }

  int gpu_;
  Stream stream_;
  Owned<cublasHandle_t> cublas_;
  Owned<cusolverDnHandle_t> cusolver_;
  Array<int> status_ = device_array<int>(1);
  std::list<Held> held_;
};

}  // namespace

template <class T>
std::unique_ptr<Algebra<T>> make_algebra(int gpu, double bytes) {
  use_gpu(gpu);
  if (const auto free = static_cast<double>(free_device_bytes()); free < bytes) {
    throw Error(fmt::format("the matrices need {:.1f} GB and GPU {} has {:.1f} GB free", bytes / 1e9, gpu, free / 1e9));
  }
  return std::make_unique<CudaAlgebra<T>>(gpu);
}

template std::unique_ptr<Algebra<float>> make_algebra(int, double);
template std::unique_ptr<Algebra<double>> make_algebra(int, double);

}  // namespace gaussid::cuda
