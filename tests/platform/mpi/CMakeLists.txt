gpuvp_test(mpi_tests SOURCES mpi_test.cpp USES test_workspace)
add_dependencies(mpi_tests product)
