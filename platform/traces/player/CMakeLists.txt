gpuvp_library(gpuvp_trace_player
  SOURCES exchanges.cpp host_actions.cpp other_cards.cpp player.cpp preparation.cpp replay.cpp step_time.cpp
  USES gpuvp_gpu_engine gpuvp_scenario)

gpuvp_library(gpuvp_trace_ring SOURCES ring_port.cpp USES gpuvp_os gpuvp_trace_player)
