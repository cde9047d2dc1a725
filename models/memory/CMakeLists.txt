gpuvp_library(gpuvp_sparse_storage SOURCES sparse_storage.cpp USES gpuvp_base)
gpuvp_library(gpuvp_memory SOURCES memory.cpp USES gpuvp_sparse_storage PkgConfig::SystemC)
