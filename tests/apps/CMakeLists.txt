gpuvp_test(command_tests
  SOURCES check_test.cpp gpu_test.cpp inspect_test.cpp kernel_time_test.cpp linux_test.cpp multicore_test.cpp
    recording_test.cpp run_test.cpp serve_test.cpp
  USES test_workspace)
add_dependencies(command_tests product)
gpuvp_test(job_command_tests SOURCES jobs_test.cpp USES test_workspace)
add_dependencies(job_command_tests gpuvp)
gpuvp_test(bad_input_tests SOURCES command_line_test.cpp file_limits_test.cpp USES test_workspace ZLIB::ZLIB)
add_dependencies(bad_input_tests product)
add_subdirectory(examples)
add_subdirectory(install)
add_subdirectory(labs)
add_subdirectory(plugins)

if(CUDAToolkit_FOUND)
  foreach(source
      ${CMAKE_CURRENT_SOURCE_DIR}/programs/checked.cu
      ${CMAKE_CURRENT_SOURCE_DIR}/programs/busy_threads.cu
      ${CMAKE_CURRENT_SOURCE_DIR}/programs/gpu_tenant.cu
      ${PROJECT_SOURCE_DIR}/apps/examples/sharing/mandelbrot.cu
      ${PROJECT_SOURCE_DIR}/apps/examples/sharing/nbody.cu
      ${PROJECT_SOURCE_DIR}/reference/programs/kernel_time/held_out.cu
      ${PROJECT_SOURCE_DIR}/reference/programs/kernel_set.cu)
    cmake_path(GET source STEM program)
    add_custom_command(OUTPUT ${program}
      COMMAND gpuvp cc -O2 -MD -MF ${program}.d -o ${CMAKE_CURRENT_BINARY_DIR}/${program} ${source}
      DEPENDS ${source} ${GPUVP_GUEST_DIR}/libcudart_static.a
      DEPFILE ${program}.d)
    target_sources(command_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${program})
  endforeach()
endif()
