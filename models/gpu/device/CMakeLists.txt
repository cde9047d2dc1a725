gpuvp_library(gpuvp_gpu_front_end
  SOURCES command_ring.cpp dma.cpp front_end.cpp gpu_context.cpp memory_account.cpp request_server.cpp stream_table.cpp
  USES gpuvp_backend gpuvp_gpu_engine)

gpuvp_library(gpuvp_backend_executor
  SOURCES backend_executor.cpp mirrored_memory.cpp
  USES gpuvp_gpu_estimate gpuvp_gpu_front_end)

gpuvp_library(gpuvp_gpu_device SOURCES gpu_device.cpp USES gpuvp_gpu_front_end PkgConfig::SystemC)
