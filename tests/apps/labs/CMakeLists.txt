gpuvp_test(lab_tests SOURCES lab_test.cpp USES test_workspace)
add_dependencies(lab_tests product)
