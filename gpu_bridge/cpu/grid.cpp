#include "gpu_bridge/cpu/grid.h"

#include <algorithm>
#include <system_error>

#include "gpu_bridge/cpu/block.h"

namespace gpuvp::bridge::cpu {

Grid::Grid(const Kernel& decoded, const Launch& request, DeviceMemory& device_memory, const CpuOptions& options)
    : kernel(decoded), launch(request), memory(device_memory), options_(options) {
  // Whether a byte has been written must not depend on how far other host threads have come.
  if (launch.checks.uninitialized) options_.host_threads = 1;
}

Grid::~Grid() = default;

LaunchResult Grid::run() {
  Outcome outcome = launch.cooperative ? run_cooperatively() : run_round();
  for (std::string* text : {&outcome.standard_output, &outcome.standard_error}) {
    if (text->size() <= output_limit.count) continue;
    text->resize(output_limit.count);
    *text += "\ngpuvp: a kernel may print " + to_text(output_limit) + ", and the rest was dropped\n";
  }
  // After a fault, what the host threads counted includes blocks that only happened to run ahead.
  KernelCounters counters = outcome.fault ? KernelCounters{} : add_up_counters();
  counters.warp_instructions = outcome.instructions;
  counters.longest_path_cycles = outcome.longest_path_cycles;
  return {counters, std::move(outcome.standard_output), std::move(outcome.standard_error), std::move(outcome.fault)};
}

Outcome Grid::run_cooperatively() {
  blocks_.resize(launch.grid.volume());
  Outcome outcome;
  u64 idle_instructions = 0;
  while (!outcome.fault) {
    const Outcome round = run_round();
    outcome.append(round);
    if (outcome.fault) break;
    const auto waiting = std::ranges::find_if(blocks_, [](const auto& block) { return !block->has_ended(); });
    if (waiting == blocks_.end()) break;
    // With a thousand blocks that only poll, each would take a thousand times as long to meet the watchdog alone.
    idle_instructions = round.has_progressed ? 0 : idle_instructions + round.instructions;
    if (idle_instructions > launch.watchdog.instructions_per_block) outcome.fault = (*waiting)->describe_endless_wait();
  }
  return outcome;
}

Outcome Grid::run_round() {
  order_.emplace(launch.grid.volume(), options_.host_threads);
  unsupervised_work_ = 0;
  run_batches();
  for (std::thread& helper : helpers_) helper.join();
  helpers_.clear();
  if (failure_) std::rethrow_exception(failure_);
  return std::move(order_->outcome());
}

void Grid::run_slices(Batch& batch) {
  for (u64 number = batch.first_block(); number < batch.end_block() && !batch.outcome().fault; ++number) {
    if (!blocks_[number]) blocks_[number] = std::make_unique<Block>(*this);
    blocks_[number]->run_slice(number, batch);
  }
  // No block by itself may run for long enough to call for helpers.
  if (std::this_thread::get_id() != caller_ || (unsupervised_work_ += batch.work()) < 4 * supervision_interval) return;
  unsupervised_work_ = 0;
  add_helpers();
}

void Grid::run_batches() {
  try {
    std::unique_ptr<Block> block;
    while (std::optional<Batch> batch = order_->take_batch()) {
      if (launch.cooperative) {
        run_slices(*batch);
      } else {
        if (!block) block = std::make_unique<Block>(*this);
        for (u64 number = batch->first_block(); number < batch->end_block() && !batch->outcome().fault; ++number) {
          block->run(number, *batch);
        }
      }
      order_->finish(std::move(*batch));
    }
    const std::lock_guard lock(mutex_);
    if (block) blocks_.push_back(std::move(block));
  } catch (const Abandoned&) {
    // An earlier block has failed, and that is what will be reported.
  } catch (const std::bad_alloc&) {
    give_up(std::make_exception_ptr(RequestError("this machine ran out of memory while it ran a kernel")));
  } catch (...) {
    give_up(std::current_exception());
  }
}

void Grid::give_up(const std::exception_ptr& reason) {
  order_->abandon_from(0);
  const std::lock_guard lock(mutex_);
  failure_ = reason;
}

void Grid::supervise(const Batch& batch) {
  if (options_.stop != nullptr && options_.stop->load(std::memory_order_relaxed)) throw Interrupted();
  if (order_->is_abandoned(batch.first_block())) throw Abandoned{};
  if (std::this_thread::get_id() == caller_) add_helpers();
}

/// Each call doubles the threads, so that starting them never costs much beside the work that is done already.
void Grid::add_helpers() {
  const u64 threads = std::min<u64>({2 * (helpers_.size() + 1), options_.host_threads, launch.grid.volume()});
  try {
    while (helpers_.size() + 1 < threads) helpers_.emplace_back([this] { run_batches(); });
  } catch (const std::system_error&) {
    // Fewer threads give the same result.
  }
}

KernelCounters Grid::add_up_counters() const {
  std::vector<Tally*> tallies;
  for (const std::unique_ptr<Block>& block : blocks_) tallies.push_back(&block->tally());
  return Tally::add_up(tallies);
}

}  // namespace gpuvp::bridge::cpu
