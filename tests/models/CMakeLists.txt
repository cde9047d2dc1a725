add_subdirectory(cache)
add_subdirectory(gpu)
add_subdirectory(network)
add_subdirectory(node)
