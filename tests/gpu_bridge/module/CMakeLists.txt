gpuvp_test(module_tests SOURCES module_test.cpp USES gpuvp_module)

if(CUDAToolkit_FOUND)
  add_custom_command(OUTPUT sample.fatbin
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -lineinfo -arch=compute_75 -code=compute_75,sm_90
      ${CMAKE_CURRENT_SOURCE_DIR}/sample.cu -o sample.fatbin
    DEPENDS sample.cu)
  target_sources(module_tests PRIVATE sample.fatbin)
endif()
