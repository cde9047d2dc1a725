#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/cpu/checks/thread_order.h"
#include "gpu_bridge/cpu/memory/site.h"

namespace gpuvp::bridge::cpu {

class Block;

/// Does a launch's Checks for one Block. What it finds is a fault. docs/ptx.md gives the rules.
class Checker {
 public:
  explicit Checker(Block& block);

  ThreadOrder& order() { return order_; }
  void start_block();
  /// Comes before the bytes are moved.
  void check(Warp& warp, const Step& step, Intent intent, const Accesses& accesses);
  /// All threads have met at a barrier, or ended.
  void end_phase();

 private:
  /// One thread's access to shared memory.
  struct Visit {
    ThreadOrder::Moment moment = 0;
    const Step* step = nullptr;
    const Function* function = nullptr;
    u32 thread = 0;
    Intent intent = Intent::read;
    bool is_atomic = false;  ///< or volatile: two such accesses do not race
  };

  /// The last visits to the smallest piece of shared memory that the kernel accesses.
  struct Cell {
    Visit write;
    u32 value = 0;               ///< what was written
    std::array<Visit, 2> reads;  ///< the last, and the last by another thread, of another warp if there was one
  };

  struct UnwrittenRead {
    Dim3 thread;
    std::string what, source_line;
  };

  void check_global(Warp& warp, const Step& step, Intent intent, const Accesses& accesses) const;
  void check_shared(Warp& warp, const Step& step, Intent intent, const Accesses& accesses);
  void check_written(Warp& warp, const Visit& visit, u32 offset);
  void note_read(Warp& warp, const Visit& visit, u32 offset);
  void note_write(Warp& warp, const Visit& visit, u32 offset, u32 value);
  void refuse_race(Warp& warp, const Visit& earlier, const Visit& visit, u32 offset) const;

  Block& block_;
  Checks checks_;
  ThreadOrder order_;
  ThreadOrder::Moment block_start_ = 0;
  u32 cell_size_;
  std::vector<Cell> cells_;
  /// It is reported at the end of its phase. If the write comes later in that, the fault is rather a race.
  std::optional<UnwrittenRead> unwritten_read_;
};

}  // namespace gpuvp::bridge::cpu
