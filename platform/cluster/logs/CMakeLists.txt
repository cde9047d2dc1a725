gpuvp_library(gpuvp_job_logs
  SOURCES
    job_log.cpp log_builder.cpp log_times.cpp openb_log.cpp plain_log.cpp sacct_log.cpp sacct_row.cpp
    slurm_resources.cpp swf_log.cpp
  USES gpuvp_gpu_description gpuvp_input)
