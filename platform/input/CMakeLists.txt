if(NOT GPUVP_SIMULATOR)
  return()
endif()

gpuvp_library(gpuvp_input SOURCES unpacked_file.cpp USES gpuvp_base ZLIB::ZLIB)
