gpuvp_test(backend_contract_tests SOURCES contract_test.cpp server_test.cpp worker_test.cpp
  USES gpuvp_bridge test_workspace)
# A program finds the worker beside itself.
file(CREATE_LINK ${GPUVP_BIN_DIR}/gpuvp-bridge ${CMAKE_CURRENT_BINARY_DIR}/gpuvp-bridge SYMBOLIC)
add_dependencies(backend_contract_tests gpuvp gpuvp-bridge)

function(compile_kernels form)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/compiled_kernels.cu)
  add_custom_command(OUTPUT ${form}.fatbin DEPENDS ${source}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin ${ARGN} ${source} -o ${form}.fatbin)
  target_sources(backend_contract_tests PRIVATE ${form}.fatbin)
endfunction()

if(CUDAToolkit_FOUND)
  compile_kernels(ptx -arch=compute_75)
  compile_kernels(relocatable -arch=compute_75 -rdc=true)
  compile_kernels(machine_code -arch=compute_75 -code=sm_75,sm_80,sm_90)
endif()
