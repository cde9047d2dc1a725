# Programs for the simulated cores are linked statically. CMake would undo these settings if toolchain.cmake made them.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
list(APPEND CMAKE_SYSTEM_LIBRARY_PATH ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
# With the policy's old behaviour, a library that a project declares SHARED becomes a static one.
set_property(GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS FALSE)
if(POLICY CMP0164)
  cmake_policy(SET CMP0164 OLD)
endif()
