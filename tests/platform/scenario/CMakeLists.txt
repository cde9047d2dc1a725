gpuvp_test(scenario_tests SOURCES scenario_test.cpp USES gpuvp_scenario)

# The distribution's own, which has its packages.
find_program(GPUVP_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME Schema.AgreesWithTheReader
  COMMAND ${GPUVP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/schema_test.py $<TARGET_FILE:gpuvp> ${PROJECT_SOURCE_DIR})
set_tests_properties(Schema.AgreesWithTheReader PROPERTIES SKIP_RETURN_CODE 77)
