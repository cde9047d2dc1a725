gpuvp_program(gpuvp
  SOURCES
    cc.cpp
    inspect.cpp
    main.cpp
    run.cpp
    stop_request.cpp
  USES
    CLI11::CLI11
    gpuvp_machine
    gpuvp_scenario
    gpuvp_toolchain
    gpuvp_trace_readers
    gpuvp_base)
# CLI11 is slow to compile, and parses a command line once.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS GPUVP_VERSION="${PROJECT_VERSION}")
add_dependencies(product gpuvp)
