#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "gpu_bridge/cpu/block_order.h"
#include "gpu_bridge/cpu/code.h"
#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/cpu/memory/device_memory.h"
#include "gpu_bridge/cpu/memory/traffic.h"

namespace gpuvp::bridge::cpu {

class Block;

/// One launch: what all its blocks share, and the host threads that run them.
class Grid {
 public:
  /// `options.host_threads` is not 0.
  Grid(const Kernel& decoded, const Launch& request, DeviceMemory& device_memory, const CpuOptions& options);
  ~Grid();

  /// Runs all blocks, up to the first that faults. Throws Interrupted if it is asked to stop.
  LaunchResult run();
  bool uses_avx2() const { return options_.use_avx2; }
  /// Each host thread calls this every so many instructions. It throws Abandoned if `batch` should end.
  void supervise(const Batch& batch);

  const Kernel& kernel;
  const Launch& launch;
  DeviceMemory& memory;
  Footprint footprint;

 private:
  void run_batches();
  void start_helpers();
  void give_up(const std::exception_ptr& reason);
  KernelCounters add_up_counters();

  CpuOptions options_;
  BlockOrder order_;
  bool helpers_started_ = false;
  std::vector<std::thread> helpers_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> finished_runners_;
  std::exception_ptr failure_;
};

}  // namespace gpuvp::bridge::cpu
