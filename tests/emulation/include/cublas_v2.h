#pragma once

// cuBLAS's declarations for the emulation; libraries.cpp has their stand-ins.

#include <cuda_runtime.h>

// NOLINTBEGIN(readability-identifier-naming): cuBLAS's own names.
enum cublasStatus_t { CUBLAS_STATUS_ALLOC_FAILED = 3 };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER };
enum cublasSideMode_t { CUBLAS_SIDE_LEFT };
enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT };

struct EmulatedHandle {
  cudaStream_t stream = nullptr;
};
using cublasHandle_t = EmulatedHandle*;

using HandleCreate = int(EmulatedHandle**);
using HandleDestroy = int(EmulatedHandle*);
using HandleSetStream = int(EmulatedHandle*, cudaStream_t);
template <class T>
using Gemm = int(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const T*, const T*, int, const T*,
                 int, const T*, T*, int);
template <class T>
using Syrk = int(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int, int, const T*, const T*, int, const T*, T*,
                 int);
template <class T>
using Trsm = int(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int, int,
                 const T*, const T*, int, T*, int);

HandleCreate cublasCreate_v2;
HandleDestroy cublasDestroy_v2;
HandleSetStream cublasSetStream_v2;
Gemm<float> cublasSgemm_v2;
Gemm<double> cublasDgemm_v2;
Syrk<float> cublasSsyrk_v2;
Syrk<double> cublasDsyrk_v2;
Trsm<float> cublasStrsm_v2;
Trsm<double> cublasDtrsm_v2;
// NOLINTEND(readability-identifier-naming)
