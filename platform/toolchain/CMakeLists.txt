gpuvp_library(gpuvp_toolchain
  SOURCES arguments.cpp compiler_call.cpp gpu_targets.cpp program_cache.cpp toolchain.cpp
  USES gpuvp_base)
add_dependencies(gpuvp_toolchain gpuvp_guest)

set(tools GPUVP_GUEST_CC="${GPUVP_GUEST_CC}" GPUVP_GUEST_CXX="${GPUVP_GUEST_CXX}" GPUVP_GUEST_DIR="${GPUVP_GUEST_DIR}")
if(CUDAToolkit_FOUND)
  list(APPEND tools GPUVP_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}" GPUVP_CUDA_INCLUDE_DIR="${GPUVP_CUDA_INCLUDE_DIR}"
    GPUVP_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
endif()
set_source_files_properties(toolchain.cpp PROPERTIES COMPILE_DEFINITIONS "${tools}")
