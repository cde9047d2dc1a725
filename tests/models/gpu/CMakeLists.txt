add_subdirectory(engine)
add_subdirectory(device)
add_subdirectory(timing)
