gpuvp_test(trace_tenant_tests
  SOURCES accuracy_test.cpp trace_ranks_test.cpp trace_tenant_test.cpp
  USES gpuvp_machine test_trace_checks test_workspace)
add_dependencies(trace_tenant_tests product)
