# A project of its own, since libFuzzer needs Clang. tools/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(gaussid_fuzz LANGUAGES C CXX)

set(GAUSSID_CUDA OFF CACHE BOOL "")
add_subdirectory(../.. gaussid EXCLUDE_FROM_ALL)
add_executable(fuzz ../support/parsers.cpp)
target_link_libraries(fuzz PRIVATE gaussid gaussid_internal)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
foreach(part fuzz gaussid_core gaussid_descriptor gaussid_evaluate gaussid_face gaussid_image gaussid_io)
  target_compile_options(${part} PRIVATE -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
endforeach()
