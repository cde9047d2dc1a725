gpuvp_library(gpuvp_gpu_description SOURCES description.cpp kernel_cost.cpp USES gpuvp_base)
