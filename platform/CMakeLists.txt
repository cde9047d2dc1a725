add_subdirectory(traces)
