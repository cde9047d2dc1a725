gpuvp_test(card_comparison_tests SOURCES card_test.cpp forms.cpp operands.cpp USES gpuvp_bridge)
# A program finds the worker beside itself.
file(CREATE_LINK ${GPUVP_BIN_DIR}/gpuvp-bridge ${CMAKE_CURRENT_BINARY_DIR}/gpuvp-bridge SYMBOLIC)
add_dependencies(card_comparison_tests gpuvp-bridge)
