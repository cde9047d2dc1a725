set(source ${PROJECT_SOURCE_DIR}/reference/programs/kernel_set.cu)
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernel_set.fatbin)
add_custom_command(OUTPUT ${fatbin} DEPENDS ${source}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -lineinfo -arch=compute_75 ${source} -o ${fatbin})

gpuvp_program(bench_kernels SOURCES main.cpp plain_loops.cpp ${fatbin} USES gpuvp_cpu_backend)
target_compile_definitions(bench_kernels PRIVATE KERNEL_SET_FATBIN="${fatbin}")
set_source_files_properties(plain_loops.cpp PROPERTIES COMPILE_OPTIONS -O2)
