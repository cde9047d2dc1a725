gpuvp_library(gpuvp_limits SOURCES limited_backend.cpp USES gpuvp_backend)
gpuvp_library(gpuvp_server
  SOURCES lender.cpp listener.cpp offer.cpp
  USES gpuvp_remote gpuvp_cuda_backend Boost::headers)
# Asio is slow to compile, and handles only the first bytes of a session.
set_source_files_properties(listener.cpp PROPERTIES COMPILE_OPTIONS -O1)
