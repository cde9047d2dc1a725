# The built-in GPU descriptions become string literals, so that the program needs no data folder.
file(GLOB gpu_files CONFIGURE_DEPENDS gpus/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${gpu_files})
set(builtin_gpus "")
foreach(gpu_file IN LISTS gpu_files)
  cmake_path(GET gpu_file STEM name)
  file(READ ${gpu_file} text)
  string(APPEND builtin_gpus "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT builtin_gpus.inc CONTENT "@builtin_gpus@" @ONLY)

gpuvp_library(gpuvp_gpu_reader
  SOURCES gpu_description.cpp setting.cpp yaml_tree.cpp
  USES gpuvp_gpu_description PkgConfig::Yaml)
target_include_directories(gpuvp_gpu_reader PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

gpuvp_library(gpuvp_scenario
  SOURCES
    cpu_reader.cpp device_reader.cpp listed_nodes.cpp network_reader.cpp node_reader.cpp number_list.cpp overrides.cpp placement.cpp
    plugin_reader.cpp scenario.cpp scenario_document.cpp tenant_reader.cpp trace_loader.cpp
  USES gpuvp_gpu_reader gpuvp_gpu_engine gpuvp_input gpuvp_plugin_loader gpuvp_scheduling_policies gpuvp_trace_readers)
