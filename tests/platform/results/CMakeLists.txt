gpuvp_test(results_tests
  SOURCES browser.cpp compact_timeline_test.cpp cpu_summary_test.cpp node_summary_test.cpp report_test.cpp
    timeline_test.cpp version1_test.cpp
  USES gpuvp_results test_workspace)
add_dependencies(results_tests product)
