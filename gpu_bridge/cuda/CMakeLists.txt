gpuvp_library(gpuvp_cuda_backend
  SOURCES captured_output.cpp card_lock.cpp cuda_backend.cpp device_memory.cpp device_window.cpp driver.cpp
          kernel_timer.cpp loaded_module.cpp pin_variables.cpp
  USES gpuvp_module ${CMAKE_DL_LIBS})
