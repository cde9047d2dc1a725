gpuvp_library(gpuvp_cluster_model
  SOURCES
    capacity.cpp choices.cpp cluster.cpp fill_cluster.cpp fragmentation.cpp inventory.cpp node_state.cpp placement.cpp
    play_log.cpp schedule.cpp slowdowns.cpp usage_meter.cpp workload.cpp
    placements/best_fit.cpp placements/fgd.cpp placements/first_fit.cpp placements/interference.cpp placements/random.cpp
    queues/backfill.cpp queues/fair_share.cpp queues/fifo.cpp queues/reservation.cpp queues/shortest.cpp
    queues/waiting_jobs.cpp
  USES gpuvp_gpu_engine)
