find_package(GTest REQUIRED)
include(GoogleTest)

# Tests are compiled far more often than they are run for long.
add_compile_options(-O0)

# gpuvp_test(NAME SOURCES file... [USES target...] [SYSTEMC])
# CTest runs each test in a process of its own, which SystemC needs: it elaborates once.
function(gpuvp_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SYSTEMC" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  if(arg_SYSTEMC)
    target_link_libraries(${name} PRIVATE test_systemc_main PkgConfig::SystemC)
  else()
    target_link_libraries(${name} PRIVATE GTest::gtest_main)
  endif()
  target_link_libraries(${name} PRIVATE ${arg_USES} test_support)
  gpuvp_join_layer(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(support)
add_subdirectory(base)
add_subdirectory(platform)
add_subdirectory(gpu_bridge)
add_subdirectory(models)
add_subdirectory(apps)
add_subdirectory(fuzz)
