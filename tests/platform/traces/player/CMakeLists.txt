gpuvp_test(player_tests SOURCES player_test.cpp USES gpuvp_trace_player)
