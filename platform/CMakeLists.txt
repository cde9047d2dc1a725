add_subdirectory(traces)
add_subdirectory(guest)
add_subdirectory(toolchain)
add_subdirectory(scenario)
