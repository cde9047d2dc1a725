# Everything comes from the distribution; scripts/packages lists the Debian names.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(Yaml REQUIRED IMPORTED_TARGET yaml-cpp)
# Only programs that were built with CUDA 12 have LZ4 in them.
pkg_check_modules(Lz4 IMPORTED_TARGET liblz4)

# The CUDA Toolkit is optional: without it, everything but CUDA programs works.
option(GPUVP_CUDA "Use the CUDA Toolkit if there is one" ON)
if(GPUVP_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(CUDAToolkit_FOUND)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 GPUVP_CUDA_INCLUDE_DIR)
else()
  message(STATUS "No CUDA Toolkit (12 or newer): building without support for CUDA programs")
endif()

# A GPU host need have nothing of what follows.
if(NOT GPUVP_SIMULATOR)
  return()
endif()

find_package(ZLIB REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(cereal REQUIRED)
find_package(mimalloc REQUIRED)
pkg_check_modules(Elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(RapidJSON REQUIRED IMPORTED_TARGET RapidJSON)

# It goes into every report.html.
find_file(GPUVP_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
# The distributions build SystemC as C++17, and it refuses to link with a program that says otherwise.
set_property(TARGET PkgConfig::SystemC APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS SC_CPLUSPLUS=201703L)

# Dynarmic's own CMake package demands LLVM's development files, which nothing here uses.
find_library(DYNARMIC_LIBRARY dynarmic REQUIRED)

find_program(GPUVP_GUEST_CXX aarch64-linux-gnu-g++ REQUIRED)
find_program(GPUVP_GUEST_CC aarch64-linux-gnu-gcc REQUIRED)
find_program(GPUVP_GUEST_NM aarch64-linux-gnu-nm REQUIRED)
find_program(GPUVP_GUEST_AR aarch64-linux-gnu-ar REQUIRED)
