gpuvp_test(plugin_tests SOURCES plugin_test.cpp USES test_workspace)
target_compile_definitions(plugin_tests PRIVATE
  GPUVP_RELEASE="${PROJECT_VERSION}" CMAKE_COMMAND="${CMAKE_COMMAND}" CMAKE_CXX_FLAGS="${CMAKE_CXX_FLAGS}")
add_dependencies(plugin_tests product)

# The tests build these as a user would. The target only tells editors and the linter how.
set(example ${PROJECT_SOURCE_DIR}/apps/examples/own_platform)
add_library(own_platform_sources OBJECT EXCLUDE_FROM_ALL ${example}/fewest_kernels.cpp ${example}/main.cpp)
target_link_libraries(own_platform_sources PRIVATE gpuvp_plugin layer_platform PkgConfig::SystemC)
