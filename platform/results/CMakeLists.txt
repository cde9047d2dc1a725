gpuvp_library(gpuvp_results
  SOURCES cpu_summary.cpp kernel_summary.cpp node_summary.cpp results.cpp results_folder.cpp summary_json.cpp
    summary_table.cpp text_table.cpp timeline.cpp
  USES gpuvp_base gpuvp_gpu_description)
