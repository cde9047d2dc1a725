# The page of report.html becomes a string literal, so that the program needs no data folder.
file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT report_page.cpp
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${GPUVP_CHART_JS} -P ${CMAKE_CURRENT_SOURCE_DIR}/page/assemble.cmake
  DEPENDS ${page_files} ${GPUVP_CHART_JS})

gpuvp_library(gpuvp_results
  SOURCES
    compact_timeline.cpp cpu_summary.cpp kernel_summary.cpp node_summary.cpp report.cpp results.cpp results_folder.cpp
    run_report.cpp summary_json.cpp summary_table.cpp text_table.cpp timeline.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/report_page.cpp
  USES gpuvp_base gpuvp_gpu_description)
