gpuvp_library(gpuvp_cluster_results
  SOURCES figures.cpp study_csv.cpp study_json.cpp study_table.cpp
  USES gpuvp_job_logs gpuvp_results)
