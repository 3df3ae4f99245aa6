// Stand-ins for cuBLAS and cuSOLVER. Column-major BLAS and LAPACK define their arguments the same way, so these only
// check that the operands are on the device, and queue the call.

#include "kernels/cuda/libraries.h"

#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <map>

#include "kernels/algebra/algebra.h"

namespace gaussid::cuda {
namespace {

constexpr int kInvalidValue = 7, kWorkspace = 11;

int queue(EmulatedHandle* handle, std::initializer_list<const void*> operands, std::function<void()> work) {
  if (!std::all_of(operands.begin(), operands.end(), emulation::is_device_memory)) return kInvalidValue;
  emulation::enqueue(handle->stream, std::move(work));
  return 0;
}

CBLAS_TRANSPOSE cblas(cublasOperation_t op) { return op == CUBLAS_OP_T ? CblasTrans : CblasNoTrans; }
CBLAS_UPLO cblas(cublasFillMode_t fill) { return fill == CUBLAS_FILL_MODE_UPPER ? CblasUpper : CblasLower; }
char lapack(cublasFillMode_t fill) { return fill == CUBLAS_FILL_MODE_UPPER ? 'U' : 'L'; }

int create(EmulatedHandle** handle) {
  *handle = new EmulatedHandle;
  return 0;
}

int destroy(EmulatedHandle* handle) {
  delete handle;
  return 0;
}

int set_stream(EmulatedHandle* handle, cudaStream_t stream) {
  handle->stream = stream;
  return 0;
}

template <class T>
int gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const T* alpha,
         const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {
  return queue(handle, {a, b, c}, [=, alpha = *alpha, beta = *beta] {
    by_precision<T>(cblas_sgemm, cblas_dgemm)(CblasColMajor, cblas(op_a), cblas(op_b), m, n, k, alpha, a, lda, b, ldb,
                                              beta, c, ldc);
  });
}

template <class T>
int syrk(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t op, int n, int k, const T* alpha, const T* a,
         int lda, const T* beta, T* c, int ldc) {
  return queue(handle, {a, c}, [=, alpha = *alpha, beta = *beta] {
    by_precision<T>(cblas_ssyrk, cblas_dsyrk)(CblasColMajor, cblas(fill), cblas(op), n, k, alpha, a, lda, beta, c, ldc);
  });
}

template <class T>
int trsm(cublasHandle_t handle, cublasSideMode_t, cublasFillMode_t fill, cublasOperation_t op, cublasDiagType_t, int m,
         int n, const T* alpha, const T* a, int lda, T* b, int ldb) {
  return queue(handle, {a, b}, [=, alpha = *alpha] {
    by_precision<T>(cblas_strsm, cblas_dtrsm)(CblasColMajor, CblasLeft, cblas(fill), cblas(op), CblasNonUnit, m, n,
                                              alpha, a, lda, b, ldb);
  });
}

template <class T>
int potrf_size(cusolverDnHandle_t, cublasFillMode_t, int, T*, int, int* length) {
  *length = kWorkspace;
  return 0;
}

template <class T>
int potrf(cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T* a, int lda, T* work, int length, int* info) {
  return queue(handle, {a, work + length - 1, info}, [=] {
    *info = by_precision<T>(LAPACKE_spotrf, LAPACKE_dpotrf)(LAPACK_COL_MAJOR, lapack(fill), n, a, lda);
  });
}

template <class T>
int syevd_size(cusolverDnHandle_t, cusolverEigMode_t, cublasFillMode_t, int n, const T*, int, const T*, int* length) {
  *length = kWorkspace;
  return n > emulation::faults().largest_eigenproblem ? kInvalidValue : 0;
}

template <class T>
int syevd(cusolverDnHandle_t handle, cusolverEigMode_t, cublasFillMode_t fill, int n, T* a, int lda, T* values, T* work,
          int length, int* info) {
  return queue(handle, {a, values, work + length - 1, info}, [=] {
    *info = by_precision<T>(LAPACKE_ssyevd, LAPACKE_dsyevd)(LAPACK_COL_MAJOR, 'V', lapack(fill), n, a, lda, values);
  });
}

int batched_size(cusolverDnHandle_t, cusolverEigMode_t, cublasFillMode_t, int, const double*, int, const double*,
                 int* length, syevjInfo_t, int count) {
  *length = kWorkspace * count;
  return 0;
}

int batched(cusolverDnHandle_t handle, cusolverEigMode_t mode, cublasFillMode_t fill, int n, double* a, int lda,
            double* values, double* work, int length, int* info, syevjInfo_t, int count) {
  int status = count > 32'000 || length < kWorkspace * count ? kInvalidValue : 0;
  for (Index i = 0; i < count && status == 0; ++i) {
    status = syevd(handle, mode, fill, n, a + i * n * lda, lda, values + i * n, work, length, info + i);
  }
  return status;
}

}  // namespace

void* find_function(Library /*library*/, const char* name) {
#define GAUSSID_STAND_IN(function, stand_in) \
  { #function, reinterpret_cast < void*>(static_cast <decltype(&(function))>(stand_in)) }
  static const std::map<std::string_view, void*> kFunctions{
      GAUSSID_STAND_IN(cublasCreate_v2, create),
      GAUSSID_STAND_IN(cublasDestroy_v2, destroy),
      GAUSSID_STAND_IN(cublasSetStream_v2, set_stream),
      GAUSSID_STAND_IN(cublasSgemm_v2, gemm),
      GAUSSID_STAND_IN(cublasDgemm_v2, gemm),
      GAUSSID_STAND_IN(cublasSsyrk_v2, syrk),
      GAUSSID_STAND_IN(cublasDsyrk_v2, syrk),
      GAUSSID_STAND_IN(cublasStrsm_v2, trsm),
      GAUSSID_STAND_IN(cublasDtrsm_v2, trsm),
      GAUSSID_STAND_IN(cusolverDnCreate, create),
      GAUSSID_STAND_IN(cusolverDnDestroy, destroy),
      GAUSSID_STAND_IN(cusolverDnSetStream, set_stream),
      GAUSSID_STAND_IN(cusolverDnCreateSyevjInfo, create),
      GAUSSID_STAND_IN(cusolverDnDestroySyevjInfo, destroy),
      GAUSSID_STAND_IN(cusolverDnSpotrf_bufferSize, potrf_size),
      GAUSSID_STAND_IN(cusolverDnDpotrf_bufferSize, potrf_size),
      GAUSSID_STAND_IN(cusolverDnSpotrf, potrf),
      GAUSSID_STAND_IN(cusolverDnDpotrf, potrf),
      GAUSSID_STAND_IN(cusolverDnSsyevd_bufferSize, syevd_size),
      GAUSSID_STAND_IN(cusolverDnDsyevd_bufferSize, syevd_size),
      GAUSSID_STAND_IN(cusolverDnSsyevd, syevd),
      GAUSSID_STAND_IN(cusolverDnDsyevd, syevd),
      GAUSSID_STAND_IN(cusolverDnDsyevjBatched_bufferSize, batched_size),
      GAUSSID_STAND_IN(cusolverDnDsyevjBatched, batched)};
  return kFunctions.at(name);
}

}  // namespace gaussid::cuda
