cmake_minimum_required(VERSION 3.22)
set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Assertions stay on: a wrong result costs more than they do")
# Dynarmic's package needs the C language.
project(gpuvp VERSION 0.1.0 DESCRIPTION "A SystemC/TLM-2.0 virtual platform for GPU servers" LANGUAGES C CXX)

option(GPUVP_SIMULATOR "Build the simulator; without it gpuvp has only the commands for a GPU host" ON)
option(GPUVP_TESTS "Build the tests and the benchmarks" OFF)
option(GPUVP_WERROR "Treat warnings as errors" OFF)
if(GPUVP_TESTS AND NOT GPUVP_SIMULATOR)
  message(FATAL_ERROR "The tests need the simulator. Use the preset \"test\"")
endif()

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(base)
add_subdirectory(gpu_bridge)
add_subdirectory(models)
add_subdirectory(platform)
add_subdirectory(apps)
include(cmake/install.cmake)

if(GPUVP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
