add_subdirectory(cache)
add_subdirectory(gpu)
add_subdirectory(node)
