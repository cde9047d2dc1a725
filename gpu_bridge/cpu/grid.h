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

namespace gpuvp::bridge::cpu {

class Block;

/// One launch: what all its blocks share, and the host threads that run them.
///
/// A cooperative launch goes in rounds. In each, every block runs a slice, and the slices take effect in block order.
class Grid {
 public:
  /// About a twentieth of a millisecond's worth of warp instructions.
  static constexpr u64 supervision_interval = 1 << 14;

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

 private:
  Outcome run_cooperatively();
  Outcome run_round();
  void run_batches();
  void run_slices(Batch& batch);
  void add_helpers();
  void give_up(const std::exception_ptr& reason);
  KernelCounters add_up_counters() const;

  CpuOptions options_;
  std::optional<BlockOrder> order_;  ///< of the round
  std::thread::id caller_ = std::this_thread::get_id();
  std::vector<std::thread> helpers_;
  u64 unsupervised_work_ = 0;  ///< in the caller's slices

  std::mutex mutex_;
  /// One for each host thread that has finished, or in a cooperative launch for each block.
  std::vector<std::unique_ptr<Block>> blocks_;
  std::exception_ptr failure_;
};

}  // namespace gpuvp::bridge::cpu
