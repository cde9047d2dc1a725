gpuvp_library(gpuvp_gpu_description SOURCES description.cpp kernel_cost.cpp kernel_profile.cpp USES gpuvp_base)
gpuvp_library(gpuvp_gpu_estimate SOURCES timing/estimate.cpp timing/l2_misses.cpp USES gpuvp_backend gpuvp_gpu_description)

gpuvp_library(gpuvp_gpu_engine
  SOURCES
    engine.cpp engine/block_scheduler.cpp engine/copy_engines.cpp engine/dispatcher.cpp engine/ledger.cpp
    engine/streams.cpp
    timing/memory_contention.cpp timing/transfers.cpp timing/waves.cpp
    sharing/sharing.cpp sharing/turns.cpp
    sharing/edf.cpp sharing/exclusive.cpp sharing/fifo.cpp sharing/green_context.cpp sharing/mig.cpp sharing/mps.cpp
    sharing/mutex.cpp sharing/priority.cpp sharing/time_slice.cpp sharing/weighted.cpp
  USES gpuvp_gpu_description)
if(GPUVP_SIMULATOR)
  add_subdirectory(device)
endif()
