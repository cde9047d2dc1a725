gpuvp_test(command_tests SOURCES inspect_test.cpp linux_test.cpp run_test.cpp USES test_workspace)
add_dependencies(command_tests product)
