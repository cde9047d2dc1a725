gpuvp_library(gpuvp_gpu_description SOURCES description.cpp kernel_cost.cpp USES gpuvp_base)
gpuvp_library(gpuvp_gpu_estimate SOURCES timing/estimate.cpp USES gpuvp_backend gpuvp_gpu_description)
