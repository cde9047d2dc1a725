gpuvp_library(gpuvp_replay
  SOURCES block_file.cpp code_identity.cpp host_shared_memory.cpp operation.cpp recorder.cpp recording.cpp
    recording_format.cpp replay.cpp
  USES gpuvp_module gpuvp_protocol PkgConfig::Zstd ZLIB::ZLIB)
