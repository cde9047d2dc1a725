gpuvp_library(gpuvp_cache
  SOURCES channel.cpp coherent_tags.cpp memory_system.cpp shared_cache.cpp sharing_log.cpp
  USES gpuvp_base)
gpuvp_library(gpuvp_dma_snooper SOURCES dma_snooper.cpp USES gpuvp_cache PkgConfig::SystemC)
