# The commands that a GPU host can build too.
gpuvp_program(gpuvp
  SOURCES
    calibrate.cpp
    command_line.cpp
    main.cpp
    measure.cpp
    saved_file.cpp
    serve.cpp
    stop_request.cpp
  USES
    CLI11::CLI11
    gpuvp_bridge
    gpuvp_native
    gpuvp_scenario
    gpuvp_server
    gpuvp_base)
add_dependencies(gpuvp gpuvp-bridge)
add_dependencies(product gpuvp)

# CLI11 is slow to compile, and parses a command line once. With no optimisation at all, though, the linker would take
# this file's copies of the standard library's functions for the whole program.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS "GPUVP_VERSION=\"${PROJECT_VERSION}\";GPUVP_SIMULATOR=$<BOOL:${GPUVP_SIMULATOR}>")

if(NOT GPUVP_SIMULATOR)
  return()
endif()

# The commands that need the simulator.
target_sources(gpuvp PRIVATE
  backend_options.cpp
  cc.cpp
  check_option.cpp
  debug_flags.cpp
  inspect.cpp
  inspect_recording.cpp
  inspect_table.cpp
  inspect_trace.cpp
  lab.cpp
  recording_file.cpp
  run.cpp
  run_jobs.cpp
  run_output.cpp
  run_tenants.cpp
  sweep.cpp
  sweep_point.cpp
  validate.cpp
)
target_link_libraries(gpuvp PRIVATE
  gpuvp_cluster_results
  gpuvp_cluster_run
  gpuvp_labs
  gpuvp_machine
  gpuvp_study_reader
  gpuvp_sweep
  gpuvp_toolchain
  gpuvp_trace_readers
  gpuvp_validation
)
# Dynarmic allocates millions of times as it starts, which is much of a short run. Sanitizers bring their own malloc.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_libraries(gpuvp PRIVATE mimalloc)
endif()
