gpuvp_test(input_tests SOURCES table_test.cpp USES gpuvp_input)
