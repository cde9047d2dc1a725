gpuvp_test(device_test SYSTEMC
  SOURCES device_test.cpp
  USES gpuvp_backend_executor gpuvp_gpu_device gpuvp_gpu_reader gpuvp_pcie)
