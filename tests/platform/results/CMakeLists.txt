gpuvp_test(results_tests SOURCES timeline_test.cpp USES gpuvp_results test_workspace)
