cmake_minimum_required(VERSION 3.20)
project(identify LANGUAGES CXX)

find_package(gaussid REQUIRED)

add_executable(identify identify.cpp)
target_link_libraries(identify PRIVATE gaussid::gaussid)
