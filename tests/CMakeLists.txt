find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

set(cases ${PROJECT_BINARY_DIR}/cases)
add_test(NAME oracle_cases COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/oracle/make_cases.py ${cases})
set_tests_properties(oracle_cases PROPERTIES FIXTURES_SETUP cases)

function(gaussid_test name)
  add_test(NAME ${name} COMMAND ${ARGN} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED cases ENVIRONMENT "GAUSSID_CASES=${cases};RC_PARAMS=seed=1")
endfunction()

# One suite, linked once with the real CUDA backend and once with each emulation.
file(GLOB suite CONFIGURE_DEPENDS host/*.cpp kernels/*.cpp support/*.cpp)
add_library(gaussid_suite OBJECT ${suite})
target_compile_options(gaussid_suite PRIVATE -O1)
target_link_libraries(gaussid_suite PUBLIC gaussid_internal GTest::gmock GTest::gtest_main ${RAPIDCHECK_LIBRARY})

add_executable(gaussid_tests)
target_link_libraries(gaussid_tests PRIVATE gaussid_suite gaussid)
gaussid_test(suite gaussid_tests)

# Runs pytest on a folder, with further variables in its environment.
function(gaussid_pytest name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  set_property(TEST ${name} PROPERTY ENVIRONMENT GAUSSID=$<TARGET_FILE:gaussid_cli> ${ARGN})
endfunction()

gaussid_pytest(cli)
if(GAUSSID_PYTHON AND NOT GAUSSID_SANITIZE)
  gaussid_pytest(python PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  # With this build's settings, ccache hands the packages its objects.
  set(settings "")
  foreach(name GAUSSID_CUDA GAUSSID_WERROR CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CUDA_COMPILER
      CMAKE_CUDA_COMPILER_LAUNCHER)
    string(APPEND settings " -D${name}=${${name}}")
  endforeach()
  gaussid_pytest(packages "CMAKE_ARGS=${settings}")
endif()

# The C++ examples in the docs, as users would compile them.
set(library_page ${PROJECT_SOURCE_DIR}/docs/library.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library_page})
file(READ ${library_page} page)
set(number 0)
add_custom_target(gaussid_examples)
while(page MATCHES "```cpp\n([^`]*)```(.*)")
  set(page "${CMAKE_MATCH_2}")
  math(EXPR number "${number} + 1")
  file(CONFIGURE OUTPUT example_${number}.cpp CONTENT "${CMAKE_MATCH_1}" @ONLY)
  add_executable(gaussid_example_${number} ${CMAKE_CURRENT_BINARY_DIR}/example_${number}.cpp)
  target_link_libraries(gaussid_example_${number} PRIVATE gaussid::gaussid)
  set_target_properties(gaussid_example_${number} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(gaussid_examples gaussid_example_${number})
endwhile()

if(NOT GAUSSID_SANITIZE)
  add_subdirectory(emulation)
endif()
