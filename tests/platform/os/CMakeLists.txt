gpuvp_test(os_tests SOURCES scheduler_test.cpp USES gpuvp_os)
