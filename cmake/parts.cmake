# What all of gaussid's own code is compiled with.
add_library(gaussid_internal INTERFACE)
target_include_directories(gaussid_internal INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(gaussid_internal INTERFACE GAUSSID_VERSION="${PROJECT_VERSION}")
target_link_libraries(gaussid_internal INTERFACE fmt::fmt)
# Option structs are meant to be filled in part. Without errno and traps, loops with square roots and selects vectorize.
set(flags -Wall -Wextra -Wno-missing-field-initializers -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports both falsely, inside std::string and std::optional.
  list(APPEND flags -Wno-restrict -Wno-maybe-uninitialized)
endif()
if(GAUSSID_WERROR)
  list(APPEND flags -Werror)
endif()
if(GAUSSID_SANITIZE)
  list(APPEND flags -fsanitize=${GAUSSID_SANITIZE} -fno-sanitize-recover=all -g1)
  target_link_options(gaussid_internal INTERFACE -fsanitize=${GAUSSID_SANITIZE})
endif()
target_compile_options(gaussid_internal INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

# One folder's part of the library.
function(gaussid_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "LIBRARIES")
  add_library(gaussid_${name} OBJECT ${part_UNPARSED_ARGUMENTS})
  target_link_libraries(gaussid_${name} PRIVATE gaussid_internal ${part_LIBRARIES})
  set_property(GLOBAL APPEND PROPERTY GAUSSID_PARTS gaussid_${name})
endfunction()
