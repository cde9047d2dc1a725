gpuvp_test(validation_test SOURCES validation_test.cpp USES test_workspace)
add_dependencies(validation_test gpuvp)
