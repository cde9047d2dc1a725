if(NOT GPUVP_SIMULATOR)
  gpuvp_library(gpuvp_trace_readers SOURCES unread_trace.cpp USES gpuvp_base)
  return()
endif()

gpuvp_library(gpuvp_trace_readers
  SOURCES
    call_order.cpp json_mender.cpp json_stream.cpp nsight_reader.cpp profiler_log.cpp pytorch_event.cpp
    pytorch_reader.cpp sqlite_file.cpp step_builder.cpp step_cuts.cpp trace.cpp waits.cpp
  USES gpuvp_input SQLite::SQLite3)

add_subdirectory(player)
