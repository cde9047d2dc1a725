configure_file(release.h.in include/models/plugin/release.h @ONLY)
add_library(gpuvp_plugin INTERFACE)
target_include_directories(gpuvp_plugin INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
