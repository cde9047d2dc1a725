gpuvp_test(install_tests SOURCES install_test.cpp USES test_workspace)
target_compile_definitions(install_tests PRIVATE CMAKE_COMMAND="${CMAKE_COMMAND}" CPACK_COMMAND="${CMAKE_CPACK_COMMAND}")
add_dependencies(install_tests product)
