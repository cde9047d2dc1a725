gpuvp_library(gpuvp_toolchain
  SOURCES arguments.cpp compiler_call.cpp gpu_targets.cpp option_files.cpp program_cache.cpp toolchain.cpp
  USES gpuvp_base)
add_dependencies(gpuvp_toolchain gpuvp_guest)

set(tools GPUVP_GUEST_CC="${GPUVP_GUEST_CC}" GPUVP_GUEST_CXX="${GPUVP_GUEST_CXX}"
  GPUVP_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}" GPUVP_CUDA_INCLUDE_DIR="${GPUVP_CUDA_INCLUDE_DIR}"
  GPUVP_CUDA_MAJOR=$<IF:$<BOOL:${CUDAToolkit_FOUND}>,${CUDAToolkit_VERSION_MAJOR},0>)
set_source_files_properties(toolchain.cpp PROPERTIES COMPILE_DEFINITIONS "${tools}")

# The toolchain file for users' CMake projects, and the scripts that it names.
get_filename_component(GPUVP_CUDA_ROOT "${CUDAToolkit_BIN_DIR}" DIRECTORY)
configure_file(cmake/toolchain.cmake.in ${GPUVP_GUEST_DIR}/toolchain.cmake @ONLY)
configure_file(cmake/static_only.cmake ${GPUVP_GUEST_DIR}/static_only.cmake COPYONLY)
configure_file(cmake/run ${GPUVP_GUEST_DIR}/bin/run COPYONLY)
foreach(name aarch64-linux-gnu-gcc aarch64-linux-gnu-g++ mpic++ mpicc mpicxx nvcc)
  configure_file(cmake/compiler ${GPUVP_GUEST_DIR}/bin/${name} COPYONLY)
endforeach()
