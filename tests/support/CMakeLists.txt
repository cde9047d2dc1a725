gpuvp_library(test_support SOURCES paths.cpp USES gpuvp_base GTest::gtest)
target_compile_definitions(test_support PRIVATE
  GPUVP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GPUVP_BUILD_DIR="${PROJECT_BINARY_DIR}")

add_library(test_systemc_main OBJECT systemc_main.cpp)
target_link_libraries(test_systemc_main PUBLIC GTest::gtest PkgConfig::SystemC)

# For tests that run the gpuvp command.
gpuvp_library(test_workspace SOURCES json.cpp workspace.cpp USES test_support PkgConfig::RapidJSON)
target_compile_definitions(test_workspace PRIVATE GPUVP_HAS_CUDA_TOOLKIT=$<BOOL:${CUDAToolkit_FOUND}>)
