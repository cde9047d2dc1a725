gpuvp_program(gpuvp-bridge SOURCES main.cpp USES gpuvp_remote gpuvp_limits gpuvp_cuda_backend gpuvp_cpu_backend)
add_dependencies(product gpuvp-bridge)
