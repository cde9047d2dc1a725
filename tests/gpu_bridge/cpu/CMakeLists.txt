gpuvp_test(cpu_backend_tests
  SOURCES counters_test.cpp faults_test.cpp instructions_test.cpp threads_test.cpp
  USES gpuvp_cpu_backend)
