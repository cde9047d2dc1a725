# Code for the simulated cores. A CMake project has one compiler for each language, so these rules are written out.
set(guest_flags -std=c++20 -O2 ${GPUVP_WARNINGS} -I${PROJECT_SOURCE_DIR})
file(MAKE_DIRECTORY ${GPUVP_GUEST_DIR})

# guest_object(SOURCE OBJECT [flag...])
function(guest_object source object)
  get_filename_component(source ${source} ABSOLUTE)
  get_filename_component(name ${object} NAME)
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${depfile} VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${GPUVP_GUEST_CXX} ${guest_flags} ${ARGN}
      -MD -MF ${depfile} -c ${source} -o ${object}
    COMMENT "Building ${name} for the simulated cores")
endfunction()

function(guest_archive archive)
  add_custom_command(OUTPUT ${archive} DEPENDS ${ARGN} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
    COMMAND ${GPUVP_GUEST_AR} rcsD ${archive} ${ARGN})
endfunction()

set(guest_files ${GPUVP_GUEST_DIR}/libno_dlopen.a)
guest_object(no_dlopen.cpp no_dlopen.o)
guest_archive(${GPUVP_GUEST_DIR}/libno_dlopen.a no_dlopen.o)

if(CUDAToolkit_FOUND)
  configure_file(removed_calls.h ${GPUVP_GUEST_DIR}/removed_calls.h COPYONLY)
  list(APPEND guest_flags -idirafter ${GPUVP_CUDA_INCLUDE_DIR})

  # guest_unit(NAME SOURCES name... [FLAGS flag...])
  # Each program links all of the runtime anyway, and as a few units it compiles in a quarter of the time.
  macro(guest_unit name)
    cmake_parse_arguments(unit "" "" "SOURCES;FLAGS" ${ARGN})
    list(TRANSFORM unit_SOURCES PREPEND "#include \"platform/guest/cuda/")
    list(JOIN unit_SOURCES ".cpp\"\n" includes)
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${includes}.cpp\"\n")
    guest_object(${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp ${name}.o ${unit_FLAGS})
    list(APPEND objects ${name}.o)
  endmacro()

  set(objects "")
  guest_unit(runtime SOURCES address_picker allocations compiler_calls context devices driver errors events host_tasks
    kernels launches memory memory_pools modules properties ring runtime stream_ordered_calls streams transfer_work
    transfers)
  guest_unit(graphs SOURCES graphs/capture graphs/executable graphs/graph graphs/graph_calls graphs/graph_memory
    graphs/graphs graphs/node_calls graphs/node_parameters graphs/node_queries graphs/schedule graphs/stream_calls
    graphs/update)
  guest_unit(per_thread_calls SOURCES stream_ordered_calls graphs/stream_calls
    FLAGS -DCUDA_API_PER_THREAD_DEFAULT_STREAM)

  add_custom_command(OUTPUT generated.cpp DEPENDS cuda/generate.cmake ${objects} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DCXX=${GPUVP_GUEST_CXX} -DNM=${GPUVP_GUEST_NM} -DINCLUDE_DIR=${GPUVP_CUDA_INCLUDE_DIR}
      "-DOBJECTS=${objects}" -DOUTPUT=generated.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda/generate.cmake)
  guest_object(${CMAKE_CURRENT_BINARY_DIR}/generated.cpp generated.o)
  guest_archive(${GPUVP_GUEST_DIR}/libcudart_static.a ${objects} generated.o)

  # nvcc always links this library, which serves launches from device code. Its linker wants an object in there.
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  guest_object(${CMAKE_CURRENT_BINARY_DIR}/empty.cpp empty.o)
  guest_archive(${GPUVP_GUEST_DIR}/libcudadevrt.a empty.o)
  list(APPEND guest_files ${GPUVP_GUEST_DIR}/libcudart_static.a ${GPUVP_GUEST_DIR}/libcudadevrt.a)
endif()

add_custom_target(gpuvp_guest DEPENDS ${guest_files})
add_dependencies(product gpuvp_guest)

add_subdirectory(mpi)
