gpuvp_test(results_tests SOURCES cpu_summary_test.cpp timeline_test.cpp USES gpuvp_results test_workspace)
