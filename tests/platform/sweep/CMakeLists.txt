gpuvp_test(sweep_tests SOURCES slurm_test.cpp sweep_test.cpp USES gpuvp_sweep test_workspace)
add_dependencies(sweep_tests gpuvp)
