add_subdirectory(logs)
add_subdirectory(results)
add_subdirectory(scenario)

gpuvp_library(gpuvp_cluster_run SOURCES run_study.cpp simulated_sharing.cpp USES gpuvp_cluster_model gpuvp_machine)
