find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# What needs no Python headers, and so compiles once for all Python versions.
add_library(gaussid_python_support OBJECT native/in_memory.cpp native/keywords.cpp)
target_link_libraries(gaussid_python_support PRIVATE gaussid_internal CLI11::CLI11 Eigen3::Eigen)

file(GLOB bindings CONFIGURE_DEPENDS native/bind_*.cpp)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)  # nanobind's own sources are not ours to lint.
nanobind_add_module(gaussid_python NB_SUPPRESS_WARNINGS native/call.cpp native/module.cpp ${bindings})
set_target_properties(gaussid_python PROPERTIES OUTPUT_NAME _core EXPORT_COMPILE_COMMANDS ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/gaussid)

# An OpenBLAS of the module's own, hidden within it: gaussid holds it to one thread, and NumPy may use the system's.
find_library(LAPACKE_ARCHIVE liblapacke.a REQUIRED)
find_library(OPENBLAS_ARCHIVE libopenblas.a HINTS ${blas_LIBRARY_DIRS} REQUIRED)
target_link_libraries(gaussid_python PRIVATE gaussid_python_support gaussid_commands gaussid
  nlohmann_json::nlohmann_json ${LAPACKE_ARCHIVE} ${OPENBLAS_ARCHIVE} -l:libgfortran.so.5)
target_link_options(gaussid_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)

if(SKBUILD)
  install(TARGETS gaussid_python DESTINATION gaussid)
else()
  # With build/python on PYTHONPATH, the package runs from the checkout.
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/gaussid)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} gaussid/*.py*)
  foreach(file ${files})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${PROJECT_BINARY_DIR}/python/${file} SYMBOLIC)
  endforeach()
endif()
