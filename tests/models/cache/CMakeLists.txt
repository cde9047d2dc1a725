gpuvp_test(cache_tests SOURCES cache_test.cpp USES gpuvp_cache)
