# `cpack` makes a Debian package of what is installed, for the distribution that it was built on.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gpuvp developers")
set(CPACK_PACKAGE_DESCRIPTION "\
gpuvp runs unmodified CUDA and MPI programs on simulated Arm nodes, and replays
profiler traces and job logs, to show what sharing and scheduling GPUs does to
each workload. Kernels run on a real GPU, or on the CPU where there is none.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# nvcc runs the host's g++ too.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, g++-aarch64-linux-gnu")
# For the labs, plugins and users' own platforms.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gdb-multiarch, libfmt-dev, libsystemc-dev, libyaml-cpp-dev, pkg-config")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
if(CUDAToolkit_FOUND)
  # NVIDIA's repository has it, and the distribution's may not.
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", cuda-toolkit-${CUDAToolkit_VERSION_MAJOR}")
endif()
include(CPack)
