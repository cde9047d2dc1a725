gpuvp_library(gpuvp_links SOURCES link_sharing.cpp transfers.cpp USES gpuvp_base)
gpuvp_library(gpuvp_network SOURCES hops.cpp network.cpp USES gpuvp_links PkgConfig::SystemC)
