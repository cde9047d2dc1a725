add_subdirectory(toolchain)
add_subdirectory(traces)
add_subdirectory(scenario)
add_subdirectory(guest)
