#include "gpu_bridge/cpu/block_order.h"

#include <utility>

namespace gpuvp::bridge::cpu {
namespace {

/// Enough that handing it out costs little, and no more: a batch that needs its turn keeps a host thread waiting.
constexpr u64 work_per_batch = 1 << 15;
/// Towards the end batches shrink, so that the host threads finish together.
constexpr u64 batches_left_per_thread = 4;
// These two bound the memory of what is put off.
constexpr std::size_t most_deferred = 1 << 15;
constexpr unsigned spare_batches = 32;

}  // namespace

void Outcome::append(const Outcome& later) {
  // One byte more than the limit is kept, to show that there was more.
  const auto append_text = [](std::string& text, const std::string& more) {
    text.append(more, 0, output_limit.count + 1 - text.size());
  };
  append_text(standard_output, later.standard_output);
  append_text(standard_error, later.standard_error);
  fault = later.fault;
  instructions += later.instructions;
  has_progressed = has_progressed || later.has_progressed;
  longest_path_cycles = std::max(longest_path_cycles, later.longest_path_cycles);
}

void Batch::take_turn() {
  if (has_turn_) return;
  order_->wait_for_turn(*this);
  has_turn_ = true;
  apply_deferred();
}

bool Batch::count_updates(unsigned count) {
  updates_ += count;
  if (!has_turn_ && (deferred_count_ + count > most_deferred || order_->is_turn_of(*this))) take_turn();
  return has_turn_;
}

Update* Batch::put_off(const Mapping& mapping, ApplyUpdates apply, unsigned count) {
  if (!deferred_) deferred_ = std::make_unique_for_overwrite<Update[]>(most_deferred);
  if (!has_put_off(mapping)) updated_.push_back(&mapping);
  if (runs_.empty() || runs_.back().apply != apply) runs_.push_back({apply, 0});
  runs_.back().count += count;
  return &deferred_[std::exchange(deferred_count_, deferred_count_ + count)];
}

void Batch::apply_deferred() {
  const Update* next = deferred_.get();
  for (const Run& run : runs_) run.apply({std::exchange(next, next + run.count), run.count});
  runs_.clear();
  updated_.clear();
}

BlockOrder::BlockOrder(u64 blocks, unsigned host_threads) : host_threads_(host_threads), end_block_(blocks) {}

std::optional<Batch> BlockOrder::take_batch() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return batches_out_ < 2 * host_threads_ + spare_batches || is_abandoned(next_block_); });
  if (is_abandoned(next_block_)) return std::nullopt;
  const u64 first = next_block_;
  next_block_ += std::min(batch_size_, divide_up(end_block_ - first, host_threads_ * batches_left_per_thread));
  ++batches_out_;
  return Batch(*this, first, next_block_, first == oldest_block_);
}

void BlockOrder::finish(Batch batch) {
  if (batch.outcome().fault) abandon_from(batch.end_block());
  const std::lock_guard lock(mutex_);
  const u64 blocks = batch.end_block() - batch.first_block();
  batch_size_ = std::clamp<u64>(work_per_batch * blocks / (batch.work() + 1), 1, 8 * blocks);
  if (is_abandoned(batch.first_block())) return;
  if (batch.first_block() != oldest_block_) {
    finished_early_.emplace(batch.first_block(), std::move(batch));
    return;
  }
  retire(batch);
  while (!is_abandoned(oldest_block_)) {
    auto oldest = finished_early_.extract(oldest_block_);
    if (oldest.empty()) break;
    retire(oldest.mapped());
  }
  changed_.notify_all();
}

void BlockOrder::retire(Batch& batch) {
  batch.apply_deferred();
  outcome_.append(batch.outcome());
  --batches_out_;
  oldest_block_.store(batch.end_block(), std::memory_order_release);
}

void BlockOrder::wait_for_turn(const Batch& batch) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_turn_of(batch) || is_abandoned(batch.first_block()); });
  if (is_abandoned(batch.first_block())) throw Abandoned{};
}

void BlockOrder::abandon_from(u64 block) {
  const std::lock_guard lock(mutex_);
  end_block_ = std::min(end_block_.load(), block);
  changed_.notify_all();
}

}  // namespace gpuvp::bridge::cpu
