if(NOT GPUVP_SIMULATOR)
  gpuvp_library(gpuvp_input SOURCES unread_node_list.cpp USES gpuvp_base)
  return()
endif()

gpuvp_library(gpuvp_input SOURCES node_list.cpp row.cpp table_reader.cpp unpacked_file.cpp USES gpuvp_base ZLIB::ZLIB)
