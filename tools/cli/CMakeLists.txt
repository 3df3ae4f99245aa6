file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(gaussid_commands STATIC ${sources})
target_link_libraries(gaussid_commands PUBLIC gaussid gaussid_internal PRIVATE CLI11::CLI11)

add_executable(gaussid_cli main.cpp)
set_target_properties(gaussid_cli PROPERTIES OUTPUT_NAME gaussid)
target_link_libraries(gaussid_cli PRIVATE gaussid_commands)
