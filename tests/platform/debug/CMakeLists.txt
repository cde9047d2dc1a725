gpuvp_test(debug_tests
  SOURCES debugged_run.cpp debuggee.cpp gdb_test.cpp output_test.cpp
  USES gpuvp_emitted_files test_workspace)
add_dependencies(debug_tests product)
