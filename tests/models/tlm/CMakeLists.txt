gpuvp_test(tlm_tests SYSTEMC
  SOURCES accellera_test.cpp contract_test.cpp
  USES gpuvp_models gpuvp_plugin_loader PkgConfig::Yaml)
add_dependencies(tlm_tests gcd)

# Accellera's examples are compiled from where the package libsystemc-doc puts them.
find_path(SYSTEMC_EXAMPLES src/traffic_generator.cpp PATHS /usr/share/doc/libsystemc/examples/tlm/common)
if(SYSTEMC_EXAMPLES)
  target_include_directories(tlm_tests SYSTEM PRIVATE ${SYSTEMC_EXAMPLES}/include ${SYSTEMC_EXAMPLES}/src)
endif()
