gpuvp_library(gpuvp_study_reader
  SOURCES cluster_reader.cpp jobs_reader.cpp study_reader.cpp
  USES gpuvp_cluster_model gpuvp_job_logs gpuvp_scenario)
