#include "kernels/cuda/libraries.h"

#include <dlfcn.h>
#include <fmt/core.h>

namespace gaussid::cuda {
namespace {

void* load(const std::string& file) {
  void* library = dlopen(file.c_str(), RTLD_LAZY);
  // NVIDIA's installer does not put the toolkit on the loader's path.
  if (library == nullptr) library = dlopen((GAUSSID_CUDA_LIBRARY_DIR "/" + file).c_str(), RTLD_LAZY);
  if (library != nullptr) return library;
  throw Error(fmt::format("{}; add the CUDA toolkit's libraries to LD_LIBRARY_PATH, or pass --device cpu", dlerror()));
}

void* handle_of(Library library) {
  if (library == Library::cublas) {
    static void* const kCublas = load(GAUSSID_CUBLAS_FILE);
    return kCublas;
  }
  static void* const kCusolver = load(GAUSSID_CUSOLVER_FILE);
  return kCusolver;
}

}  // namespace

void* find_function(Library library, const char* name) {
  void* function = dlsym(handle_of(library), name);
  if (function == nullptr) throw Error(dlerror());
  return function;
}

}  // namespace gaussid::cuda
