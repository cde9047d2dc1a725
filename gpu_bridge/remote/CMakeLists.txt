gpuvp_library(gpuvp_remote
  SOURCES client.cpp connection.cpp messages.cpp server.cpp server_address.cpp shared_memory.cpp worker.cpp
  USES gpuvp_backend Boost::headers Threads::Threads)
