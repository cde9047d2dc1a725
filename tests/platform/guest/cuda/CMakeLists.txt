gpuvp_test(cuda_test SOURCES cuda_test.cpp USES test_workspace)
add_dependencies(cuda_test product)
