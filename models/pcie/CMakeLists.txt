gpuvp_library(gpuvp_pcie SOURCES pcie_link.cpp USES gpuvp_base PkgConfig::SystemC)
