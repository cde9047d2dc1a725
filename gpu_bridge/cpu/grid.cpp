#include "gpu_bridge/cpu/grid.h"

#include <system_error>

#include "gpu_bridge/cpu/block.h"

namespace gpuvp::bridge::cpu {

Grid::Grid(const Kernel& decoded, const Launch& request, DeviceMemory& device_memory, const CpuOptions& options)
    : kernel(decoded),
      launch(request),
      memory(device_memory),
      options_(options),
      order_(request.grid.volume(), options.host_threads) {}

Grid::~Grid() = default;

LaunchResult Grid::run() {
  run_batches();
  for (std::thread& helper : helpers_) helper.join();
  if (failure_) std::rethrow_exception(failure_);

  Outcome& outcome = order_.outcome();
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

void Grid::run_batches() {
  try {
    auto block = std::make_unique<Block>(*this);
    while (std::optional<Batch> batch = order_.take_batch()) {
      block->run(*batch);
      order_.finish(std::move(*batch));
    }
    const std::lock_guard lock(mutex_);
    finished_runners_.push_back(std::move(block));
  } catch (const Abandoned&) {
    // An earlier block has failed, and that is what will be reported.
  } catch (const std::bad_alloc&) {
    give_up(std::make_exception_ptr(RequestError("this machine ran out of memory while it ran a kernel")));
  } catch (...) {
    give_up(std::current_exception());
  }
}

void Grid::give_up(const std::exception_ptr& reason) {
  order_.abandon_from(0);
  const std::lock_guard lock(mutex_);
  failure_ = reason;
}

void Grid::supervise(const Batch& batch) {
  if (options_.stop != nullptr && options_.stop->load(std::memory_order_relaxed)) throw Interrupted();
  if (order_.is_abandoned(batch.first_block())) throw Abandoned{};
  // A kernel that ends before the first check is not worth a thread.
  if (!helpers_started_) start_helpers();
}

void Grid::start_helpers() {
  helpers_started_ = true;
  try {
    while (helpers_.size() + 1 < std::min<u64>(options_.host_threads, launch.grid.volume())) {
      helpers_.emplace_back([this] { run_batches(); });
    }
  } catch (const std::system_error&) {
    // Fewer threads give the same result.
  }
}

KernelCounters Grid::add_up_counters() {
  Traffic& traffic = finished_runners_.front()->traffic();
  for (std::size_t other = 1; other < finished_runners_.size(); ++other)
    traffic.add(finished_runners_[other]->traffic());
  KernelCounters counters = traffic.counters();
  for (const std::unique_ptr<Block>& runner : finished_runners_) runner->add_instructions_to(counters);
  return counters;
}

}  // namespace gpuvp::bridge::cpu
