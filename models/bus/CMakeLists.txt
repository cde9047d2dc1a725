gpuvp_library(gpuvp_bus SOURCES bus.cpp USES gpuvp_base PkgConfig::SystemC)
