# The tests compile these same sources for the host.
set(sources algebra.cpp device_memory.cpp exact.cu profile.cu resizer.cu runtime.cpp slot.cu tangent.cu tuned.cu
  tuned_describer.cpp)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(GLOBAL PROPERTY GAUSSID_CUDA_SOURCES ${sources})

if(NOT GAUSSID_HAS_CUDA)
  add_library(gaussid_cuda OBJECT absent.cpp)
  target_link_libraries(gaussid_cuda PRIVATE gaussid_internal)
  return()
endif()

add_library(gaussid_cuda OBJECT ${sources} libraries.cpp)
target_link_libraries(gaussid_cuda PRIVATE gaussid_internal CUDA::cudart_static ${CMAKE_DL_LIBS})
# cuSOLVER's major version is one below the toolkit's.
math(EXPR cusolver_major "${CUDAToolkit_VERSION_MAJOR} - 1")
target_compile_definitions(gaussid_cuda PRIVATE
  GAUSSID_CUBLAS_FILE="libcublas.so.${CUDAToolkit_VERSION_MAJOR}"
  GAUSSID_CUSOLVER_FILE="libcusolver.so.${cusolver_major}"
  GAUSSID_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
# The filters' weights then equal the host's to the last bit.
set_source_files_properties(resizer.cu PROPERTIES COMPILE_OPTIONS -fmad=false)
# The three precision flags touch only floats; the exact paths work in doubles.
target_compile_options(gaussid_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-ftz=true;-prec-div=false;-prec-sqrt=false;-Xptxas=-warn-spills>")
