gpuvp_library(gpuvp_tlm_contract SOURCES contract.cpp USES gpuvp_base PkgConfig::SystemC)
