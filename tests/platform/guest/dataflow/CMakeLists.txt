# The channels and the mapper know nothing of MPI, so they are also tested on the host.
set(library ${PROJECT_SOURCE_DIR}/platform/guest/dataflow)
gpuvp_test(dataflow_tests SOURCES dataflow_test.cpp mapper_test.cpp ${library}/channels.cpp ${library}/mapper.cpp
  USES test_workspace)
add_dependencies(dataflow_tests product)
