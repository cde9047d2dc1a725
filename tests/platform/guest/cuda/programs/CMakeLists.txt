# A user's project, which knows nothing of gpuvp. The project's own build does not include it.
cmake_minimum_required(VERSION 3.24)
project(users_project LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(MPI REQUIRED)
find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
enable_testing()

set(CMAKE_CUDA_ARCHITECTURES 80-real 90-real 120)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
add_library(kernels STATIC separate_library.cu)
add_executable(separate separate_main.cu)
set_target_properties(separate PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_link_libraries(separate PRIVATE kernels Threads::Threads)
add_test(NAME separate COMMAND separate linked_device_code)

add_library(unused SHARED EXCLUDE_FROM_ALL separate_library.cu)
set_target_properties(unused PROPERTIES CUDA_ARCHITECTURES native)

add_executable(host_only host_only.cc)
target_compile_options(host_only PRIVATE -march=native)
target_link_libraries(host_only PRIVATE CUDA::cudart MPI::MPI_CXX OpenMP::OpenMP_CXX)
add_test(NAME host_only COMMAND host_only)
