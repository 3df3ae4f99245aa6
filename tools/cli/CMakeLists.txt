add_executable(gaussid_cli arguments.cpp commands.cpp main.cpp terminal.cpp)
set_target_properties(gaussid_cli PROPERTIES OUTPUT_NAME gaussid)
target_link_libraries(gaussid_cli PRIVATE gaussid gaussid_internal CLI11::CLI11)
