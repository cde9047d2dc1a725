gpuvp_library(test_trace_checks SOURCES trace_checks.cpp USES gpuvp_trace_readers GTest::gtest)
gpuvp_test(trace_reader_tests
  SOURCES job_test.cpp nsight_reader_test.cpp pytorch_reader_test.cpp steps_test.cpp
  USES test_trace_checks test_support)
add_subdirectory(player)
