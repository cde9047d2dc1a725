gpuvp_library(gpuvp_remote
  SOURCES
    client.cpp connection.cpp messages.cpp remote_server.cpp server_address.cpp session.cpp shared_memory.cpp socket.cpp
    token.cpp worker.cpp worker_process.cpp
  USES gpuvp_backend Threads::Threads)
