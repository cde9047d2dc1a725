gpuvp_library(gpuvp_validation SOURCES reports.cpp validation.cpp USES gpuvp_machine gpuvp_native)
