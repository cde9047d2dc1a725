gpuvp_library(gpuvp_machine
  SOURCES
    backend_session.cpp contended_lines.cpp
    machine.cpp program_rank.cpp
    child_run.cpp node.cpp outcome_codec.cpp program_tenant.cpp run_plan.cpp simulate.cpp systemc_clock.cpp tenant.cpp
    trace_rank.cpp trace_tenant.cpp plugged_devices.cpp
  USES
    gpuvp_debug
    cereal::cereal gpuvp_backend_executor gpuvp_bridge gpuvp_bus gpuvp_core gpuvp_gpu_device gpuvp_interrupt gpuvp_linux
    gpuvp_dma_snooper gpuvp_memory gpuvp_mpi_job gpuvp_network gpuvp_pcie gpuvp_plugin gpuvp_replay gpuvp_results gpuvp_toolchain gpuvp_trace_ring)
