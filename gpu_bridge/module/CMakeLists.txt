gpuvp_library(gpuvp_module
  SOURCES cubin.cpp description.cpp fatbin.cpp ptx_lexer.cpp ptx_parser.cpp ptx_program.cpp ptx_syntax.cpp
    ptx_variable_parser.cpp
  USES gpuvp_backend PkgConfig::Zstd)
if(Lz4_FOUND)
  target_link_libraries(gpuvp_module PUBLIC PkgConfig::Lz4)
  set_source_files_properties(fatbin.cpp PROPERTIES COMPILE_DEFINITIONS GPUVP_HAS_LZ4)
endif()
