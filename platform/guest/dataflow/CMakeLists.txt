configure_file(gpuvp/dataflow.h ${GPUVP_GUEST_DIR}/include/gpuvp/dataflow.h COPYONLY)

set(sources channels cpu_lane dispatcher gpu_lane graph mapper task_queue worker)
guest_unit(dataflow FOLDER dataflow SOURCES ${sources}
  FLAGS -std=c++17 -isystem ${CMAKE_CURRENT_SOURCE_DIR}/../mpi/include)
guest_library(gpuvp_dataflow dataflow.o)

# Its source, for building the same programs on a real cluster.
list(TRANSFORM sources APPEND .cpp)
foreach(file ${sources} channels.h dispatcher.h lane.h mapper.h pace.h plan.h protocol.h task_queue.h worker.h
    gpuvp/dataflow.h)
  configure_file(${file} ${GPUVP_GUEST_DIR}/dataflow/${file} COPYONLY)
endforeach()
