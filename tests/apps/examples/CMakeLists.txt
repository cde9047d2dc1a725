gpuvp_test(example_tests SOURCES examples_test.cpp USES test_workspace)
add_dependencies(example_tests product)
