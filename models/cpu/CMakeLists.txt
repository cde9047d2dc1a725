gpuvp_library(gpuvp_arm
  SOURCES address_space.cpp cache_port.cpp dynarmic_engine.cpp emulated_instructions.cpp emulated_neon.cpp
          host_window.cpp page_table.cpp
  USES gpuvp_cache ${DYNARMIC_LIBRARY})
gpuvp_library(gpuvp_core SOURCES core.cpp USES gpuvp_arm PkgConfig::SystemC)
