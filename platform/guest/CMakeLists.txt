# Code for the simulated cores. A CMake project has one compiler for each language, so these rules are written out.
set(guest_flags -std=c++20 -O2 -ffunction-sections ${GPUVP_WARNINGS} -I${PROJECT_SOURCE_DIR})
file(MAKE_DIRECTORY ${GPUVP_GUEST_DIR})

function(guest_object source object)
  get_filename_component(source ${source} ABSOLUTE)
  get_filename_component(name ${object} NAME)
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${depfile} VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${GPUVP_GUEST_CXX} ${guest_flags} -MD -MF ${depfile} -c ${source} -o ${object}
    COMMENT "Building ${name} for the simulated cores")
endfunction()

function(guest_archive archive)
  add_custom_command(OUTPUT ${archive} DEPENDS ${ARGN} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
    COMMAND ${GPUVP_GUEST_AR} rcsD ${archive} ${ARGN})
endfunction()

set(guest_files ${GPUVP_GUEST_DIR}/no_dlopen.o)
guest_object(no_dlopen.cpp ${GPUVP_GUEST_DIR}/no_dlopen.o)

if(CUDAToolkit_FOUND)
  configure_file(removed_calls.h ${GPUVP_GUEST_DIR}/removed_calls.h COPYONLY)
  guest_archive(${GPUVP_GUEST_DIR}/libcudart_static.a)
  # nvcc always links this library, which serves launches from device code. Its linker wants an object in there.
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  guest_object(${CMAKE_CURRENT_BINARY_DIR}/empty.cpp empty.o)
  guest_archive(${GPUVP_GUEST_DIR}/libcudadevrt.a empty.o)
  list(APPEND guest_files ${GPUVP_GUEST_DIR}/libcudart_static.a ${GPUVP_GUEST_DIR}/libcudadevrt.a)
endif()

add_custom_target(gpuvp_guest DEPENDS ${guest_files})
add_dependencies(product gpuvp_guest)
