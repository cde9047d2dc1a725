# What `cmake --install build` installs. All of it is found relative to the program, so the tree can be moved.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME product)
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# install_copies(FOLDER DESTINATION): each link becomes a copy, so that users can take the folder anywhere.
function(install_copies folder destination)
  file(GLOB_RECURSE names FOLLOW_SYMLINKS RELATIVE ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_SOURCE_DIR}/${folder}/*)
  # Someone may have run or built an example where it lies.
  list(FILTER names EXCLUDE REGEX "(^|/)(gpuvp-results|build|__pycache__)/")
  foreach(name IN LISTS names)
    file(REAL_PATH ${PROJECT_SOURCE_DIR}/${folder}/${name} file)
    cmake_path(GET name PARENT_PATH subfolder)
    cmake_path(GET name FILENAME own_name)
    install(FILES ${file} DESTINATION ${destination}/${subfolder} RENAME ${own_name})
  endforeach()
endfunction()

install(TARGETS gpuvp gpuvp-bridge RUNTIME DESTINATION bin)
install(DIRECTORY ${GPUVP_GUEST_DIR}/ DESTINATION lib/gpuvp
  PATTERN bin/* PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
install(FILES apps/gpuvp/completion.bash DESTINATION share/bash-completion/completions RENAME gpuvp)
install(FILES README.md DESTINATION share/doc/gpuvp)
install(DIRECTORY docs DESTINATION share/doc/gpuvp)
if(NOT GPUVP_SIMULATOR)
  return()
endif()

install(DIRECTORY platform/scenario/gpus DESTINATION share/gpuvp)
install(FILES platform/scenario/scenario.schema.json DESTINATION share/gpuvp)
install_copies(apps/examples share/gpuvp/examples)

# Students get the handouts and the starters, and no solution.
file(GLOB labs RELATIVE ${PROJECT_SOURCE_DIR}/apps/labs ${PROJECT_SOURCE_DIR}/apps/labs/[0-9]*)
foreach(lab IN LISTS labs)
  install(FILES apps/labs/${lab}/README.md DESTINATION share/gpuvp/labs/${lab})
  install_copies(apps/labs/${lab}/starter share/gpuvp/labs/${lab}/starter)
endforeach()

# The build folder has the same shape, so that the manual holds for both.
foreach(path apps/examples apps/labs platform/scenario/gpus platform/scenario/scenario.schema.json)
  cmake_path(GET path FILENAME name)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/gpuvp)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${PROJECT_BINARY_DIR}/share/gpuvp/${name} SYMBOLIC)
endforeach()

include(cmake/models_package.cmake)
include(cmake/debian_package.cmake)
