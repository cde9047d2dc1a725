add_subdirectory(module)
add_subdirectory(cuda)
