gpuvp_library(gpuvp_trace_job SOURCES common_calls.cpp job.cpp job_groups.cpp job_meetings.cpp USES gpuvp_base)

if(NOT GPUVP_SIMULATOR)
  gpuvp_library(gpuvp_trace_readers SOURCES unread_trace.cpp USES gpuvp_trace_job)
  return()
endif()

gpuvp_library(gpuvp_trace_readers
  SOURCES
    call_order.cpp json_mender.cpp json_stream.cpp nccl_kernels.cpp nsight_collectives.cpp nsight_reader.cpp
    profiler_log.cpp pytorch_collective.cpp pytorch_event.cpp pytorch_reader.cpp sqlite_file.cpp step_builder.cpp
    step_cuts.cpp trace.cpp waits.cpp
  USES gpuvp_input gpuvp_trace_job SQLite::SQLite3)

add_subdirectory(player)
