#pragma once

// cuSOLVER's declarations for the emulation; libraries.cpp has their stand-ins.

#include <cublas_v2.h>

// NOLINTBEGIN(readability-identifier-naming): cuSOLVER's own names.
enum cusolverStatus_t { CUSOLVER_STATUS_ALLOC_FAILED = 2 };
enum cusolverEigMode_t { CUSOLVER_EIG_MODE_VECTOR };
using cusolverDnHandle_t = EmulatedHandle*;
using syevjInfo_t = EmulatedHandle*;

template <class T>
using PotrfSize = int(cusolverDnHandle_t, cublasFillMode_t, int, T*, int, int*);
template <class T>
using Potrf = int(cusolverDnHandle_t, cublasFillMode_t, int, T*, int, T*, int, int*);
template <class T>
using SyevdSize = int(cusolverDnHandle_t, cusolverEigMode_t, cublasFillMode_t, int, const T*, int, const T*, int*);
template <class T>
using Syevd = int(cusolverDnHandle_t, cusolverEigMode_t, cublasFillMode_t, int, T*, int, T*, T*, int, int*);

HandleCreate cusolverDnCreate, cusolverDnCreateSyevjInfo;
HandleDestroy cusolverDnDestroy, cusolverDnDestroySyevjInfo;
HandleSetStream cusolverDnSetStream;
PotrfSize<float> cusolverDnSpotrf_bufferSize;
PotrfSize<double> cusolverDnDpotrf_bufferSize;
Potrf<float> cusolverDnSpotrf;
Potrf<double> cusolverDnDpotrf;
SyevdSize<float> cusolverDnSsyevd_bufferSize;
SyevdSize<double> cusolverDnDsyevd_bufferSize;
Syevd<float> cusolverDnSsyevd;
Syevd<double> cusolverDnDsyevd;
int cusolverDnDsyevjBatched_bufferSize(cusolverDnHandle_t, cusolverEigMode_t, cublasFillMode_t, int, const double*, int,
                                       const double*, int*, syevjInfo_t, int);
int cusolverDnDsyevjBatched(cusolverDnHandle_t, cusolverEigMode_t, cublasFillMode_t, int, double*, int, double*,
                            double*, int, int*, syevjInfo_t, int);
// NOLINTEND(readability-identifier-naming)
