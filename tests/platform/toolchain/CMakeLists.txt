gpuvp_test(toolchain_test SOURCES toolchain_test.cpp USES gpuvp_toolchain)
