gpuvp_library(gpuvp_os
  SOURCES gpu_driver.cpp operating_system.cpp physical_memory.cpp scheduler.cpp uio_driver.cpp
  USES gpuvp_arm gpuvp_scheduling_policies gpuvp_sparse_storage)

# Linux as a static program sees it.
gpuvp_library(gpuvp_linux
  SOURCES
    calls/descriptor_calls.cpp calls/file_abi.cpp calls/gpu_calls.cpp calls/information_calls.cpp
    calls/memory_calls.cpp calls/path_calls.cpp calls/signal_calls.cpp calls/system_call.cpp calls/thread_calls.cpp
    calls/scheduling_calls.cpp calls/time_calls.cpp calls/uio_calls.cpp
    files/file_history.cpp files/file_system.cpp files/file_uses.cpp files/open_file.cpp files/standard_streams.cpp
    process/backtrace.cpp
    process/diagnosis.cpp process/executable.cpp process/futexes.cpp process/gpu_contexts.cpp process/loader.cpp
    process/process.cpp process/process_memory.cpp process/signals.cpp process/special_files.cpp
    process/symbols.cpp process/thread.cpp
  USES gpuvp_debug_information gpuvp_os PkgConfig::Elf)
