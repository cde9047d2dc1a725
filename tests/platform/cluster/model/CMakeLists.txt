gpuvp_test(cluster_model_tests
  SOURCES checker.cpp property_test.cpp schedule_test.cpp
  USES gpuvp_cluster_model gpuvp_gpu_reader)
gpuvp_test(cluster_sharing_tests SOURCES sharing_test.cpp USES test_workspace)
add_dependencies(cluster_sharing_tests product)
