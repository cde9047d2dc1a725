gpuvp_test(node_model_tests SYSTEMC
  SOURCES node_models_test.cpp
  USES gpuvp_bus gpuvp_core gpuvp_interrupt gpuvp_memory)
