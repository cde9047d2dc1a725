file(GLOB checks CONFIGURE_DEPENDS */check.cpp)
gpuvp_library(gpuvp_labs
  SOURCES lab.cpp marker.cpp ${checks}
  USES gpuvp_gpu_reader gpuvp_plugin_loader gpuvp_tlm_contract)

# Lab 2 drives the device of lab 1. It gets it built, and so gives no solution away.
add_library(gcd MODULE solutions/1-device/gcd.cpp)
set_target_properties(gcd PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${GPUVP_GUEST_DIR})
target_include_directories(gcd PRIVATE 1-device/starter)
target_link_libraries(gcd PRIVATE gpuvp_plugin layer_models PkgConfig::SystemC)
add_dependencies(product gcd)

# Students build these. The target only tells editors and the linter how.
add_library(lab_sources OBJECT EXCLUDE_FROM_ALL
  1-device/starter/gcd.cpp 3-quantum/starter/platform.cpp 8-sharing/starter/policy.cpp solutions/8-sharing/policy.cpp)
target_link_libraries(lab_sources PRIVATE gpuvp_plugin layer_models PkgConfig::SystemC)
