gpuvp_test(base_tests SOURCES base_test.cpp csv_text_test.cpp json_writer_test.cpp USES gpuvp_base)
