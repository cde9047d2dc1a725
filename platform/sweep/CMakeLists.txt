gpuvp_library(gpuvp_sweep
  SOURCES
    figures.cpp file_digest.cpp local_runs.cpp outline.cpp plan.cpp point_folder.cpp points.cpp slurm.cpp
    slurm_runs.cpp sweep.cpp tables.cpp
  USES gpuvp_linux gpuvp_results gpuvp_study_reader gpuvp_toolchain gpuvp_trace_readers)
