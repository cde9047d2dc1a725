gpuvp_library(gpuvp_no_plugins SOURCES no_plugins.cpp USES gpuvp_base gpuvp_plugin)
if(NOT GPUVP_SIMULATOR)
  add_library(gpuvp_plugin_loader ALIAS gpuvp_no_plugins)
  return()
endif()

gpuvp_library(gpuvp_plugin_loader
  SOURCES host_build.cpp load_plugin.cpp
  USES gpuvp_plugin gpuvp_toolchain PkgConfig::Elf ${CMAKE_DL_LIBS})
target_link_options(gpuvp_plugin_loader INTERFACE LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.txt)

get_target_property(definitions PkgConfig::SystemC INTERFACE_COMPILE_DEFINITIONS)
list(TRANSFORM definitions PREPEND -D)
set(flags ${definitions} ${SystemC_CFLAGS} ${SystemC_LDFLAGS})
list(JOIN flags "\",\"" flags)
set_source_files_properties(host_build.cpp PROPERTIES
  COMPILE_DEFINITIONS "GPUVP_HOST_CXX=\"${CMAKE_CXX_COMPILER}\";GPUVP_SYSTEMC_FLAGS=\"${flags}\"")
