# The component "models" of an installation: the CMake package for users' own platforms and plugins.
include(CMakePackageConfigHelpers)

# Each of these is a promise to users, and includes no header of the project but the others.
set(public_headers
  base/error.h
  base/event_sink.h
  base/units.h
  models/bus/bus.h
  models/gpu/abi.h
  models/gpu/description.h
  models/gpu/device/context_owner.h
  models/gpu/device/executor.h
  models/gpu/device/gpu_device.h
  models/gpu/kernel_cost.h
  models/gpu/operation.h
  models/gpu/sharing/policy.h
  models/gpu/sharing/sharing.h
  models/gpu/sharing/turns.h
  models/gpu/statistics.h
  models/interrupt/abi.h
  models/interrupt/interrupt_controller.h
  models/memory/memory.h
  models/memory/sparse_storage.h
  models/pcie/pcie_link.h
  models/plugin/device.h
  models/plugin/plugin.h
  models/tlm/contract.h
  models/tlm/systemc_time.h
  models/tlm/transaction.h
  models/tlm/width_adapter.h
  platform/scenario/gpu_description.h)

# gpuvp builds plugins against the headers beside it, so the build folder has them in the same place.
function(publish_header file name)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/gpuvp/${folder})
  file(CREATE_LINK ${file} ${PROJECT_BINARY_DIR}/include/gpuvp/${name} SYMBOLIC)
  install(FILES ${file} DESTINATION include/gpuvp/${folder} COMPONENT models)
endfunction()

foreach(header IN LISTS public_headers)
  publish_header(${PROJECT_SOURCE_DIR}/${header} ${header})
endforeach()
publish_header(${PROJECT_BINARY_DIR}/models/plugin/include/models/plugin/release.h models/plugin/release.h)

# One archive holds these libraries and those of the project that they use, so how they are split stays our own affair.
set(pending gpuvp_bus gpuvp_gpu_device gpuvp_gpu_reader gpuvp_interrupt gpuvp_memory gpuvp_pcie gpuvp_tlm_contract)
set(objects "")
while(pending)
  list(POP_FRONT pending library)
  get_target_property(type ${library} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    list(APPEND objects $<TARGET_OBJECTS:${library}>)
  endif()
  get_target_property(used ${library} INTERFACE_LINK_LIBRARIES)
  list(FILTER used INCLUDE REGEX "^gpuvp_")
  list(APPEND pending ${used})
endwhile()
list(REMOVE_DUPLICATES objects)
add_library(gpuvp_models STATIC ${objects})
set_target_properties(gpuvp_models PROPERTIES LINKER_LANGUAGE CXX)
add_dependencies(product gpuvp_models)
install(TARGETS gpuvp_models ARCHIVE DESTINATION lib COMPONENT models)

get_target_property(systemc_definitions PkgConfig::SystemC INTERFACE_COMPILE_DEFINITIONS)
configure_file(cmake/gpuvp-config.cmake.in gpuvp-config.cmake @ONLY)
write_basic_package_version_file(gpuvp-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/gpuvp-config.cmake ${PROJECT_BINARY_DIR}/gpuvp-config-version.cmake
  DESTINATION lib/cmake/gpuvp COMPONENT models)
