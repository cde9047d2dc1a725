gpuvp_library(gpuvp_base
  SOURCES choices.cpp files.cpp histogram.cpp random.cpp units.cpp
  USES fmt::fmt)
