set(GPUVP_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(GPUVP_GUEST_DIR ${PROJECT_BINARY_DIR}/lib/gpuvp)

# Everything that a user needs, and no test.
add_custom_target(product)

# A top folder's headers are reached through an include folder that holds a link to it alone. A layer sees its own
# headers and those of the layers below, so an include that points up does not compile.
set(layer_below "")
foreach(layer base gpu_bridge models platform apps tests)
  set(include_dir ${PROJECT_BINARY_DIR}/include/${layer})
  file(MAKE_DIRECTORY ${include_dir})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${layer} ${include_dir}/${layer} SYMBOLIC)
  add_library(layer_${layer} INTERFACE)
  target_include_directories(layer_${layer} INTERFACE ${include_dir})
  target_link_libraries(layer_${layer} INTERFACE ${layer_below})
  set(layer_below layer_${layer})
endforeach()

function(gpuvp_join_layer target)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX MATCH "^[^/]+" layer ${folder})
  target_link_libraries(${target} PRIVATE layer_${layer})
endfunction()

# gpuvp_library(NAME SOURCES file... [USES target...])
function(gpuvp_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_USES})
  gpuvp_join_layer(${name})
endfunction()

# gpuvp_program(NAME SOURCES file... [USES target...]): a program in build/bin.
function(gpuvp_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUVP_BIN_DIR})
  gpuvp_join_layer(${name})
endfunction()
