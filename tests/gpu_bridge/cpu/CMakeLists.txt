gpuvp_test(cpu_backend_tests
  SOURCES checks_test.cpp counters_test.cpp faults_test.cpp instructions_test.cpp optimiser_test.cpp threads_test.cpp
  USES gpuvp_cpu_backend)
