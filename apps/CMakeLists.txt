add_subdirectory(gpuvp)
