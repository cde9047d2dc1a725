add_subdirectory(module)
add_subdirectory(cuda)
add_subdirectory(cpu)
