# A project of its own, which needs only the installed package. Copy the folder anywhere, and:
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/own_platform
cmake_minimum_required(VERSION 3.22)
project(own_platform LANGUAGES CXX)

find_package(gpuvp 0.1 REQUIRED)

add_executable(own_platform main.cpp)
target_link_libraries(own_platform PRIVATE gpuvp::models)

add_library(fewest_kernels MODULE fewest_kernels.cpp)
target_link_libraries(fewest_kernels PRIVATE gpuvp::plugin)
