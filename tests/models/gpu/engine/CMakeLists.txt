gpuvp_test(gpu_engine_tests SOURCES contract_test.cpp engine_test.cpp USES gpuvp_gpu_engine gpuvp_scenario)
