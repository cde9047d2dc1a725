# Only libdw's headers are needed here. The library is opened when a program crashes.
find_path(GPUVP_LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
gpuvp_library(gpuvp_debug_information SOURCES debug_information.cpp USES gpuvp_base ${CMAKE_DL_LIBS})
target_include_directories(gpuvp_debug_information SYSTEM PRIVATE ${GPUVP_LIBDW_INCLUDE_DIR})

gpuvp_library(gpuvp_emitted_files
  SOURCES emit/activity.cpp emit/bus_log.cpp emit/output_file.cpp emit/profile.cpp emit/waveforms.cpp
  USES gpuvp_base)

gpuvp_library(gpuvp_debug
  SOURCES
    emit/probes.cpp emit/profiler.cpp
    gdb/architecture.cpp gdb/connection.cpp gdb/debugger.cpp gdb/hex.cpp gdb/inferior.cpp gdb/queries.cpp
    gdb/run_control.cpp gdb/session.cpp
    instruments.cpp retrace.cpp retracing_engine.cpp
  USES Boost::boost gpuvp_backend_executor gpuvp_bus gpuvp_emitted_files gpuvp_linux Threads::Threads)
