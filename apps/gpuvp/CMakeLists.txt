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
# CLI11 is slow to compile, and parses a command line once. With no optimisation at all, though, the linker would take
# this file's copies of the standard library's functions for the whole program.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_OPTIONS -O1 COMPILE_DEFINITIONS GPUVP_VERSION="${PROJECT_VERSION}")
# Dynarmic allocates millions of times as it starts, which is much of a short run. Sanitizers bring their own malloc.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_libraries(gpuvp PRIVATE mimalloc)
endif()
add_dependencies(product gpuvp)
