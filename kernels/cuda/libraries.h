#pragma once

// cuBLAS and cuSOLVER, loaded on first use. Linked directly they would cost every start 100 ms and 250 MB, and the
// program would not start where they are missing.

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <string>

#include "gaussid/error.h"
#include "kernels/cuda/runtime.h"

namespace gaussid::cuda {

enum class Library { cublas, cusolver };

/// Throws Error if the library or the function cannot be found.
void* find_function(Library library, const char* name);

/// Throws Error for a status other than success.
inline void check_status(int status, const char* name) {
  if (status == 0) return;
  throw Error(std::string(name) + " failed with status " + std::to_string(status) +
              "; --device cpu does without the GPU");
}

template <class Function>
struct LibraryCall {
  Library library;
  const char* name;

  Function address() const { return reinterpret_cast<Function>(find_function(library, name)); }

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    const int status = address()(arguments...);
    const int no_memory =
        library == Library::cublas ? int{CUBLAS_STATUS_ALLOC_FAILED} : int{CUSOLVER_STATUS_ALLOC_FAILED};
    if (status == no_memory) check(cudaErrorMemoryAllocation, (std::string("calling ") + name).c_str());
    check_status(status, name);
  }
};

#define GAUSSID_CUBLAS(name) (::gaussid::cuda::LibraryCall<decltype(&(name))>{::gaussid::cuda::Library::cublas, #name})
#define GAUSSID_CUSOLVER(name) \
  (::gaussid::cuda::LibraryCall<decltype(&(name))>{::gaussid::cuda::Library::cusolver, #name})

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// A handle belongs to the GPU that was the thread's when it was made, and must be destroyed there.
template <class Handle, class Destroy>
Owned<Handle> own(Handle handle, Destroy destroy) {
  return {handle, [destroy, gpu = current_gpu()](Handle owned) { release_on(gpu, [&] { destroy(owned); }); }};
}

inline Owned<cublasHandle_t> make_cublas(const Stream& stream) {
  cublasHandle_t handle = nullptr;
  GAUSSID_CUBLAS(cublasCreate_v2)(&handle);
  Owned<cublasHandle_t> owned = own(handle, GAUSSID_CUBLAS(cublasDestroy_v2).address());
  GAUSSID_CUBLAS(cublasSetStream_v2)(handle, stream.get());
  return owned;
}

inline Owned<cusolverDnHandle_t> make_cusolver(const Stream& stream) {
  cusolverDnHandle_t handle = nullptr;
  GAUSSID_CUSOLVER(cusolverDnCreate)(&handle);
  Owned<cusolverDnHandle_t> owned = own(handle, GAUSSID_CUSOLVER(cusolverDnDestroy).address());
  GAUSSID_CUSOLVER(cusolverDnSetStream)(handle, stream.get());
  return owned;
}

}  // namespace gaussid::cuda
