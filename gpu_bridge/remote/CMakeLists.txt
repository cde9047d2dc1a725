gpuvp_library(gpuvp_protocol SOURCES messages.cpp USES gpuvp_backend)

gpuvp_library(gpuvp_remote
  SOURCES
    client.cpp connection.cpp remote_server.cpp server_address.cpp session.cpp shared_memory.cpp socket.cpp
    token.cpp worker.cpp worker_process.cpp
  USES gpuvp_protocol Threads::Threads)
