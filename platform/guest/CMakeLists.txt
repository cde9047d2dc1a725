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

# guest_unit(NAME FOLDER folder SOURCES name... [FLAGS flag...]): makes NAME.o of these sources.
# A program links all of a library anyway, and as one unit or a few it compiles in a quarter of the time.
function(guest_unit name)
  cmake_parse_arguments(PARSE_ARGV 1 unit "" "FOLDER" "SOURCES;FLAGS")
  list(TRANSFORM unit_SOURCES REPLACE ".+" "#include \"platform/guest/${unit_FOLDER}/\\0.cpp\"\n")
  string(JOIN "" includes ${unit_SOURCES})
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${includes}")
  guest_object(${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp ${name}.o ${unit_FLAGS})
endfunction()

# guest_library(NAME object...): libNAME.a, where `gpuvp cc` finds it.
function(guest_library name)
  set(archive ${GPUVP_GUEST_DIR}/lib${name}.a)
  add_custom_command(OUTPUT ${archive} DEPENDS ${ARGN} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
    COMMAND ${GPUVP_GUEST_AR} rcsD ${archive} ${ARGN})
  add_custom_target(guest_${name} DEPENDS ${archive})
  add_dependencies(gpuvp_guest guest_${name})
endfunction()

add_custom_target(gpuvp_guest)
add_dependencies(product gpuvp_guest)

guest_object(no_dlopen.cpp no_dlopen.o)
guest_library(no_dlopen no_dlopen.o)

add_subdirectory(mpi)
add_subdirectory(dataflow)

if(CUDAToolkit_FOUND)
  configure_file(cuda/removed_calls.h ${GPUVP_GUEST_DIR}/removed_calls.h COPYONLY)
  list(APPEND guest_flags -idirafter ${GPUVP_CUDA_INCLUDE_DIR})

  guest_unit(runtime FOLDER cuda SOURCES address_picker allocations compiler_calls context devices driver errors events
    host_tasks kernels launches memory memory_pools modules properties ring runtime stream_ordered_calls streams
    transfer_work transfers)
  guest_unit(graphs FOLDER cuda/graphs SOURCES capture executable graph graph_calls graph_memory graphs node_calls
    node_parameters node_queries schedule stream_calls update)
  guest_unit(per_thread_calls FOLDER cuda SOURCES stream_ordered_calls graphs/stream_calls
    FLAGS -DCUDA_API_PER_THREAD_DEFAULT_STREAM)
  set(objects runtime.o graphs.o per_thread_calls.o)

  add_custom_command(OUTPUT generated.cpp DEPENDS cuda/generate.cmake ${objects} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DCXX=${GPUVP_GUEST_CXX} -DNM=${GPUVP_GUEST_NM} -DINCLUDE_DIR=${GPUVP_CUDA_INCLUDE_DIR}
      "-DOBJECTS=${objects}" -DOUTPUT=generated.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda/generate.cmake)
  guest_object(${CMAKE_CURRENT_BINARY_DIR}/generated.cpp generated.o)
  guest_library(cudart_static ${objects} generated.o)

  # nvcc always links this library, which serves launches from device code. Its linker wants an object in there.
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  guest_object(${CMAKE_CURRENT_BINARY_DIR}/empty.cpp empty.o)
  guest_library(cudadevrt empty.o)
endif()
