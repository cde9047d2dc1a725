add_library(gpuvp_backend INTERFACE)
target_link_libraries(gpuvp_backend INTERFACE gpuvp_base)
add_subdirectory(module)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(remote)

gpuvp_library(gpuvp_bridge SOURCES backend_choice.cpp USES gpuvp_cpu_backend gpuvp_remote)
