gpuvp_library(gpuvp_results
  SOURCES cpu_summary.cpp results_folder.cpp summary_json.cpp summary_table.cpp timeline.cpp
  USES gpuvp_base)
