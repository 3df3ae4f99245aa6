# The CUDA sources themselves, compiled for the host: AddressSanitizer finds bad indices, ThreadSanitizer missing barriers.
get_property(cuda_sources GLOBAL PROPERTY GAUSSID_CUDA_SOURCES)
set(kernel_sources ${cuda_sources})
list(FILTER kernel_sources INCLUDE REGEX "\\.cu$")
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)

add_library(gaussid_stand_ins OBJECT faults_test.cpp libraries.cpp mma.cpp)
target_include_directories(gaussid_stand_ins BEFORE PUBLIC include)
target_compile_options(gaussid_stand_ins PRIVATE -O1)
set_source_files_properties(mma.cpp PROPERTIES COMPILE_OPTIONS -O3)
target_link_libraries(gaussid_stand_ins PRIVATE gaussid_internal Eigen3::Eigen PkgConfig::blas)

foreach(sanitizer address thread)
  set(program gaussid_emulated_${sanitizer})
  add_executable(${program} ${cuda_sources} runtime.cpp threads.cpp)
  target_compile_options(${program} PRIVATE -O1 -g1 -fno-strict-aliasing -fsanitize=${sanitizer} $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  target_link_options(${program} PRIVATE -fsanitize=${sanitizer})
  target_link_libraries(${program} PRIVATE gaussid_suite gaussid_stand_ins ${GAUSSID_PARTS})
endforeach()

gaussid_test(emulated_cuda gaussid_emulated_address --gtest_filter=Ways/*:Faults.*)
gaussid_test(emulated_cuda_races gaussid_emulated_thread
  --gtest_filter=*OneSmallCase*:*TangentMap*single:*CompactVectors*single:*MirroredRows*single)
