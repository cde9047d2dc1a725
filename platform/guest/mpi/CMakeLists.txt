foreach(header mpi.h mpi-ext.h mpi-unsupported.h)
  configure_file(include/${header} ${GPUVP_GUEST_DIR}/include/${header} COPYONLY)
endforeach()

# As one unit it compiles in a quarter of the time.
set(unit collective communicators completion datatype environment grids library movement operations point_to_point
  reductions staging transfer unsupported)
list(TRANSFORM unit REPLACE ".+" "#include \"platform/guest/mpi/\\0.cpp\"\n")
string(JOIN "" unit ${unit})
file(CONFIGURE OUTPUT mpi.cpp CONTENT "${unit}")
guest_object(${CMAKE_CURRENT_BINARY_DIR}/mpi.cpp mpi.o)
guest_archive(${GPUVP_GUEST_DIR}/libmpi.a mpi.o)

add_custom_target(gpuvp_guest_mpi DEPENDS ${GPUVP_GUEST_DIR}/libmpi.a)
add_dependencies(gpuvp_guest gpuvp_guest_mpi)
