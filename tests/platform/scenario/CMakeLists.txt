gpuvp_test(scenario_tests SOURCES scenario_test.cpp USES gpuvp_scenario)
