gpuvp_test(replay_tests SOURCES replay_test.cpp USES gpuvp_replay gpuvp_cpu_backend)
