#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/cpu/lanes.h"

/// Blocks run on many host threads, yet all that they can tell each other happens as if they ran one after another.
///
/// Consecutive blocks form a batch, and it is a batch's turn once all before it have finished. An atomic whose result
/// is unused is put off until then. Any other atomic, and any volatile access, waits for the turn.
namespace gpuvp::bridge::cpu {

class BlockOrder;
struct Mapping;

/// The most that one launch may print, on each of its two streams.
inline constexpr Bytes output_limit = 16_MiB;

/// Thrown to end a block whose result can no longer matter.
struct Abandoned {};

/// One thread's atomic update of global memory, whose result nobody wants.
struct Update {
  std::byte* place;
  u64 operand;
};
using ApplyUpdates = void (*)(std::span<const Update>);

/// What blocks leave behind, apart from their stores.
struct Outcome {
  std::string standard_output, standard_error;
  std::optional<KernelFault> fault;
  u64 instructions = 0;
  u64 longest_path_cycles = 0;
  bool has_progressed = false;  ///< some warp did more than to poll

  /// Adds what later blocks left.
  void append(const Outcome& later);
};

class Batch {
 public:
  Batch(BlockOrder& order, u64 first_block, u64 end_block, bool has_turn)
      : order_(&order), first_block_(first_block), end_block_(end_block), has_turn_(has_turn) {}

  u64 first_block() const { return first_block_; }
  u64 end_block() const { return end_block_; }
  Outcome& outcome() { return outcome_; }

  /// Waits until all earlier blocks have finished. Throws Abandoned if one of them fails.
  void take_turn();
  /// Counts updates that are about to be made, and returns whether it is the batch's turn to make them at once.
  bool count_updates(unsigned count);
  /// Room for updates that are applied when the turn comes.
  Update* put_off(const Mapping& mapping, ApplyUpdates apply, unsigned count);
  bool has_put_off(const Mapping& mapping) const { return std::ranges::find(updated_, &mapping) != updated_.end(); }
  /// Takes the turn if updates of `mapping` are waiting for it.
  void catch_up_on(const Mapping& mapping) {
    if (has_put_off(mapping)) take_turn();
  }
  void apply_deferred();
  /// How long it took, roughly, in warp instructions.
  u64 work() const { return outcome_.instructions + updates_; }

 private:
  /// Consecutive updates of one kind.
  struct Run {
    ApplyUpdates apply;
    std::size_t count;
  };

  BlockOrder* order_;
  u64 first_block_, end_block_;
  bool has_turn_;
  u64 updates_ = 0;
  std::unique_ptr<Update[]> deferred_;
  std::size_t deferred_count_ = 0;
  std::vector<Run> runs_;
  std::vector<const Mapping*> updated_;  ///< by the deferred updates
  Outcome outcome_;
};

/// Hands a grid's blocks out to host threads, and takes their effects in again in order.
class BlockOrder {
 public:
  BlockOrder(u64 blocks, unsigned host_threads);

  /// None if no block is left that matters.
  std::optional<Batch> take_batch();
  void finish(Batch batch);
  bool is_turn_of(const Batch& batch) const {
    return oldest_block_.load(std::memory_order_acquire) == batch.first_block();
  }
  void wait_for_turn(const Batch& batch);
  /// Makes all blocks from `block` on throw Abandoned.
  void abandon_from(u64 block);
  bool is_abandoned(u64 block) const { return block >= end_block_.load(std::memory_order_relaxed); }

  /// Of all blocks up to the first that failed, once no batch is out any more.
  Outcome& outcome() { return outcome_; }

 private:
  void retire(Batch& batch);

  unsigned host_threads_;
  std::atomic<u64> end_block_;

  std::mutex mutex_;
  std::condition_variable changed_;
  u64 next_block_ = 0;
  std::atomic<u64> oldest_block_ = 0;
  u64 batch_size_ = 1;
  unsigned batches_out_ = 0;  ///< from the oldest on
  std::map<u64, Batch> finished_early_;
  Outcome outcome_;
};

}  // namespace gpuvp::bridge::cpu
