foreach(header mpi.h mpi-ext.h mpi-unsupported.h)
  configure_file(include/${header} ${GPUVP_GUEST_DIR}/include/${header} COPYONLY)
endforeach()

guest_unit(mpi FOLDER mpi SOURCES collective communicators completion datatype environment grids library movement
  operations point_to_point reductions staging transfer unsupported)
guest_library(mpi mpi.o)
