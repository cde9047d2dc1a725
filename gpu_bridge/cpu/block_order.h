#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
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

/// Changes the value at `place`, and returns the old one.
using Update = u64 (*)(std::byte* place, u64 operand, u64 replacement);

/// What blocks leave behind, apart from their stores.
struct Outcome {
  std::string standard_output, standard_error;
  std::optional<KernelFault> fault;
  u64 instructions = 0;
  u64 longest_path_cycles = 0;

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
  /// An atomic update of global memory whose result nobody wants.
  void reduce(const Mapping& mapping, Update update, std::byte* place, u64 operand);
  /// Comes before every load and store in global memory, which must not overtake the batch's own updates.
  void prepare_access(const Mapping& mapping, bool is_ordered) {
    if (has_turn_) return;
    if (is_ordered || std::ranges::find(updated_, &mapping) != updated_.end()) take_turn();
  }
  void apply_deferred();

 private:
  struct Deferred {
    Update update;
    std::byte* place;
    u64 operand;
  };

  BlockOrder* order_;
  u64 first_block_, end_block_;
  bool has_turn_;
  std::vector<Deferred> deferred_;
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
  void wait_for_turn(const Batch& batch);
  /// Makes all blocks from `block` on throw Abandoned.
  void abandon_from(u64 block);
  bool is_abandoned(u64 block) const { return block >= end_block_.load(std::memory_order_relaxed); }

  /// Of all blocks up to the first that failed, once no batch is out any more.
  Outcome& outcome() { return outcome_; }

 private:
  u64 batch_size_;
  u64 longest_lead_;  ///< of a batch over the oldest, in blocks. It bounds the memory of what is put off
  std::atomic<u64> end_block_;

  std::mutex mutex_;
  std::condition_variable changed_;
  u64 next_block_ = 0;
  u64 oldest_block_ = 0;
  std::map<u64, Batch> finished_early_;
  Outcome outcome_;
};

}  // namespace gpuvp::bridge::cpu
