gpuvp_library(gpuvp_module
  SOURCES cubin.cpp description.cpp fatbin.cpp ptx_lexer.cpp ptx_parser.cpp ptx_program.cpp ptx_syntax.cpp
    ptx_variable_parser.cpp
  USES gpuvp_backend PkgConfig::Elf PkgConfig::Lz4 PkgConfig::Zstd)
