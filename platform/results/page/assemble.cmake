# cmake -DCHART_JS=FILE -P assemble.cmake: writes report_page.cpp in the current folder.
set(page_folder ${CMAKE_CURRENT_LIST_DIR})

file(READ ${page_folder}/page.css style)
file(READ ${CHART_JS} chart_library)

# The library names its authors and its licence in its first lines. The licence's own text is with the package.
set(copyright_file /usr/share/doc/libjs-chart.js/copyright)
if(EXISTS ${copyright_file})
  file(READ ${copyright_file} copyright)
  string(REGEX MATCH "Permission is hereby granted.*" chart_licence "${copyright}")
endif()

# The scripts share one scope, and do nothing until the page has loaded, so their order is free.
file(GLOB script_files ${page_folder}/*.js)
foreach(script_file IN LISTS script_files)
  file(READ ${script_file} script)
  string(APPEND scripts "${script}\n")
endforeach()

file(READ ${page_folder}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE report_page.cpp "#include \"platform/results/report_page.h\"
using namespace std::string_view_literals;
const std::string_view gpuvp::platform::report_page = R\"page(${page})page\"sv;
")
