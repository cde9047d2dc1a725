#include "gpu_bridge/cpu/block_order.h"

namespace gpuvp::bridge::cpu {
namespace {

constexpr u64 largest_batch = 32;
constexpr u64 batches_per_thread = 8;
constexpr std::size_t most_deferred = 1 << 15;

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
  longest_path_cycles = std::max(longest_path_cycles, later.longest_path_cycles);
}

void Batch::take_turn() {
  if (has_turn_) return;
  order_->wait_for_turn(*this);
  has_turn_ = true;
  apply_deferred();
}

void Batch::reduce(const Mapping& mapping, Update update, std::byte* place, u64 operand) {
  if (has_turn_) {
    update(place, operand, 0);
    return;
  }
  if (std::ranges::find(updated_, &mapping) == updated_.end()) updated_.push_back(&mapping);
  deferred_.push_back({update, place, operand});
  if (deferred_.size() >= most_deferred) take_turn();
}

void Batch::apply_deferred() {
  for (const Deferred& deferred : deferred_) deferred.update(deferred.place, deferred.operand, 0);
  deferred_.clear();
}

BlockOrder::BlockOrder(u64 blocks, unsigned host_threads)
    : batch_size_(std::clamp<u64>(blocks / (host_threads * batches_per_thread), 1, largest_batch)),
      longest_lead_(batch_size_ * host_threads * batches_per_thread),
      end_block_(blocks) {}

std::optional<Batch> BlockOrder::take_batch() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return next_block_ < oldest_block_ + longest_lead_ || is_abandoned(next_block_); });
  if (is_abandoned(next_block_)) return std::nullopt;
  const u64 first = next_block_;
  next_block_ = std::min(first + batch_size_, end_block_.load());
  return Batch(*this, first, next_block_, first == oldest_block_);
}

void BlockOrder::finish(Batch batch) {
  if (batch.outcome().fault) abandon_from(batch.end_block());
  const std::lock_guard lock(mutex_);
  finished_early_.emplace(batch.first_block(), std::move(batch));
  while (!is_abandoned(oldest_block_)) {
    auto oldest = finished_early_.extract(oldest_block_);
    if (oldest.empty()) break;
    oldest.mapped().apply_deferred();
    outcome_.append(oldest.mapped().outcome());
    oldest_block_ = oldest.mapped().end_block();
    changed_.notify_all();
  }
}

void BlockOrder::wait_for_turn(const Batch& batch) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return oldest_block_ == batch.first_block() || is_abandoned(batch.first_block()); });
  if (is_abandoned(batch.first_block())) throw Abandoned{};
}

void BlockOrder::abandon_from(u64 block) {
  const std::lock_guard lock(mutex_);
  end_block_ = std::min(end_block_.load(), block);
  changed_.notify_all();
}

}  // namespace gpuvp::bridge::cpu
