gpuvp_library(gpuvp_interrupt SOURCES interrupt_controller.cpp USES gpuvp_base PkgConfig::SystemC)
