gpuvp_library(gpuvp_native
  SOURCES
    calibration.cpp card_description.cpp host_card.cpp measurable.cpp measure.cpp measurement.cpp
    measurement_file.cpp native_build.cpp native_tenant.cpp
  USES gpuvp_cuda_backend gpuvp_scenario)
set_source_files_properties(native_build.cpp PROPERTIES COMPILE_DEFINITIONS GPUVP_CUDA_BIN_DIR="${CUDAToolkit_BIN_DIR}")
configure_file(probe.cu ${GPUVP_GUEST_DIR}/probe.cu COPYONLY)

if(CUDAToolkit_FOUND)
  # The kernel timer is compiled again, since a shared library needs position-independent code.
  add_library(gpuvp_observer MODULE
    observer/process.cpp observer/program.cpp observer/runtime_calls.cpp
    ${PROJECT_SOURCE_DIR}/base/units.cpp ${PROJECT_SOURCE_DIR}/base/choices.cpp
    ${PROJECT_SOURCE_DIR}/base/shown_text.cpp ${PROJECT_SOURCE_DIR}/base/utf8.cpp
    ${PROJECT_SOURCE_DIR}/gpu_bridge/cuda/driver.cpp ${PROJECT_SOURCE_DIR}/gpu_bridge/cuda/kernel_timer.cpp)
  target_include_directories(gpuvp_observer SYSTEM PRIVATE ${GPUVP_CUDA_INCLUDE_DIR})
  target_link_libraries(gpuvp_observer PRIVATE layer_platform fmt::fmt Boost::headers ${CMAKE_DL_LIBS})
  # It is loaded into programs that have no sanitizer's runtime.
  target_compile_options(gpuvp_observer PRIVATE -fno-sanitize=all)
  target_link_options(gpuvp_observer PRIVATE -fno-sanitize=all LINKER:--no-undefined)
  set_target_properties(gpuvp_observer PROPERTIES
    PREFIX "" OUTPUT_NAME observer LIBRARY_OUTPUT_DIRECTORY ${GPUVP_GUEST_DIR} CXX_VISIBILITY_PRESET hidden)
  add_dependencies(gpuvp_native gpuvp_observer)
endif()
