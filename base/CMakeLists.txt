gpuvp_library(gpuvp_base
  SOURCES child_process.cpp choices.cpp csv_text.cpp demangle.cpp draft_file.cpp file_lock.cpp files.cpp
    histogram.cpp json_writer.cpp make_rule.cpp random.cpp shown_text.cpp split.cpp units.cpp utf8.cpp
  USES fmt::fmt Boost::headers)
set_source_files_properties(json_writer.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
