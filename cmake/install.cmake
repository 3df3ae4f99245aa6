# `cmake --install` and `cpack`. The installed library is shared, so its users need no other package's headers.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(gaussid_shared SHARED)
set_target_properties(gaussid_shared PROPERTIES OUTPUT_NAME gaussid EXPORT_NAME gaussid
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(gaussid_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(gaussid_shared PUBLIC cxx_std_20)
target_link_libraries(gaussid_shared PRIVATE ${GAUSSID_PARTS} gaussid_cuda)
# The CUDA runtime within must not meet a user's own.
target_link_options(gaussid_shared PRIVATE LINKER:--exclude-libs,ALL)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gaussid)
write_basic_package_version_file(gaussid-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS gaussid_cli)
install(TARGETS gaussid_shared EXPORT gaussid)
install(EXPORT gaussid NAMESPACE gaussid:: FILE gaussid-config.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/gaussid-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY include/gaussid TYPE INCLUDE)
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The gaussid authors")
set(CPACK_PACKAGE_DESCRIPTION "The gaussid program, and the C++ library with its headers and CMake package.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
