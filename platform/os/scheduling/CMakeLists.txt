gpuvp_library(gpuvp_scheduling_policies SOURCES fair.cpp policy.cpp priority.cpp round_robin.cpp USES gpuvp_base)
