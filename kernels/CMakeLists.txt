gaussid_part(devices devices.cpp)
gaussid_part(pair_sums pair_sums.cpp)
gaussid_part(math math/plan.cpp)
gaussid_part(reference reference/reference.cpp LIBRARIES Eigen3::Eigen)
gaussid_part(algebra algebra/cpu_algebra.cpp LIBRARIES PkgConfig::blas)
gaussid_part(spd_kernels spd/region_matrices.cpp spd/spectral.cpp)
gaussid_part(simd simd/dispatch.cpp)

# Optimized in every build type: unless all is inlined, code for one instruction set could be linked into another's.
function(gaussid_instruction_set name vector_bytes)
  gaussid_part(simd_${name} simd/describe.cpp simd/faces.cpp simd/gray.cpp simd/resample.cpp simd/scan.cpp
               simd/screen.cpp simd/spectral.cpp)
  target_compile_definitions(gaussid_simd_${name} PRIVATE GAUSSID_ISA=${name} GAUSSID_VECTOR_BYTES=${vector_bytes})
  target_compile_options(gaussid_simd_${name} PRIVATE -O2 -ftree-vectorize -ffp-contract=fast -Wno-psabi ${ARGN})
endfunction()

if(GAUSSID_SANITIZE)
  # Instrumented, this fully inlined file takes many minutes to compile for each instruction set.
  set_source_files_properties(simd/describe.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()

gaussid_instruction_set(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  gaussid_instruction_set(avx2 32 -mavx2 -mfma)
  gaussid_instruction_set(avx512 64 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)
endif()

add_subdirectory(cuda)
