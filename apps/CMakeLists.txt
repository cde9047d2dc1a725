add_subdirectory(gpuvp)
if(GPUVP_TESTS)
  add_subdirectory(benchmarks)
endif()
