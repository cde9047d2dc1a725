gpuvp_library(gpuvp_mpi_job SOURCES buffers.cpp diagnosis.cpp job.cpp messages.cpp USES gpuvp_linux)
