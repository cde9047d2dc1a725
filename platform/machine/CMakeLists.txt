gpuvp_library(gpuvp_machine
  SOURCES
    backend_session.cpp child_run.cpp contended_lines.cpp machine.cpp node.cpp outcome_codec.cpp plugged_devices.cpp
    program_rank.cpp program_tenant.cpp run_plan.cpp simulate.cpp systemc_clock.cpp tenant.cpp trace_rank.cpp
    trace_tenant.cpp
  USES
    cereal::cereal gpuvp_backend_executor gpuvp_bridge gpuvp_bus gpuvp_core gpuvp_debug gpuvp_dma_snooper
    gpuvp_gpu_device gpuvp_interrupt gpuvp_linux gpuvp_memory gpuvp_mpi_job gpuvp_network gpuvp_pcie gpuvp_plugin
    gpuvp_replay gpuvp_results gpuvp_toolchain gpuvp_trace_ring)
