#include "gpu_bridge/cuda/kernel_timer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>

namespace gpuvp::bridge::cuda {
namespace {

/// What a profiler reports for a kernel that does nothing (CUPTI, on an H100).
constexpr Time empty_kernel_duration = 870ns;

// The gate gives up after 200 ms, since the driver may wait for the stream in the middle of a launch.
constexpr const char* timer_kernels = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry empty() { ret; }
.visible .entry gate(.param .u64 open_at) {
  .reg .pred %waiting;
  .reg .u32 %open;
  .reg .u64 %address, %now, %deadline;
  ld.param.u64 %address, [open_at];
  mov.u64 %now, %globaltimer;
  add.u64 %deadline, %now, 200000000;
again:
  ld.volatile.global.u32 %open, [%address];
  mov.u64 %now, %globaltimer;
  setp.eq.u32 %waiting, %open, 0;
  setp.lt.and.u64 %waiting, %now, %deadline, %waiting;
  @%waiting bra again;
  ret;
}
)";

}  // namespace

KernelTimer::KernelTimer(const Driver& driver) : driver_(driver) {
  const auto check = [&](Status status) { driver_.check(status, "set up the timing of kernels"); };
  Module module = nullptr;
  KernelCall empty;
  check(driver_.load_module(&module, timer_kernels, 0, nullptr, nullptr));
  check(driver_.get_function(&gate_kernel_, module, "gate"));
  check(driver_.get_function(&empty.function, module, "empty"));
  check(driver_.create_event(&start_, 0));
  check(driver_.create_event(&end_, 0));
  constexpr unsigned seen_by_device = 2;
  void* word = nullptr;
  check(driver_.allocate_on_host(&word, sizeof *gate_open_, seen_by_device));
  gate_open_ = static_cast<std::uint32_t*>(word);

  std::array<Time, 101> samples;
  for (Time& sample : samples) {
    const KernelRun run = between_events(empty, never);
    check(run.status);
    sample = run.duration;
  }
  std::ranges::sort(samples);
  overhead_ = samples[samples.size() / 2] - empty_kernel_duration;
}

KernelRun KernelTimer::run(const KernelCall& call, Time limit) {
  make_room_for_stack(call.function);
  KernelRun run = between_events(call, limit);
  run.duration = std::max(run.duration - overhead_, empty_kernel_duration);
  return run;
}

/// The driver would do this inside the launch, between the events.
void KernelTimer::make_room_for_stack(Function function) const {
  int needed = 0;
  std::size_t room = 0;
  driver_.check(driver_.get_function_attribute(&needed, FunctionAttribute::local_bytes, function), "describe a kernel");
  driver_.check(driver_.get_limit(&room, Limit::stack_bytes), "give its stack size");
  // If there is no room, the launch will say so.
  if (static_cast<std::size_t>(needed) > room) driver_.set_limit(Limit::stack_bytes, needed);
}

Status KernelTimer::enqueue(const KernelCall& call) const {
  if (call.cooperative) {
    return driver_.launch_cooperative(call.function, call.grid.x, call.grid.y, call.grid.z, call.block.x, call.block.y,
                                      call.block.z, call.dynamic_shared, default_stream, call.arguments);
  }
  return driver_.launch(call.function, call.grid.x, call.grid.y, call.grid.z, call.block.x, call.block.y, call.block.z,
                        call.dynamic_shared, default_stream, call.arguments, nullptr);
}

KernelRun KernelTimer::between_events(const KernelCall& call, Time limit) {
  *gate_open_ = 0;
  void* gate_argument = &gate_open_;
  driver_.check(enqueue({.function = gate_kernel_, .arguments = &gate_argument}), "start a kernel");
  driver_.check(driver_.record_event(start_, default_stream), "record an event");
  const Status launched = enqueue(call);
  const Status recorded = driver_.record_event(end_, default_stream);
  *gate_open_ = 1;

  Status status = recorded == Status::success ? wait_for_end(limit) : recorded;
  if (status == Status::not_ready) return {status, limit};
  // Only this makes the driver print what the kernel printed.
  status = driver_.synchronize();
  if (status != Status::success) return {status};
  if (launched != Status::success) {
    throw RequestError(
        fmt::format("the real GPU ({}) refuses the launch: {}", driver_.card(), driver_.describe(launched)));
  }
  float milliseconds = 0;
  driver_.check(driver_.milliseconds_between(&milliseconds, start_, end_), "time a kernel");
  return {status, from_seconds(milliseconds / 1e3)};
}

Status KernelTimer::wait_for_end(Time limit) const {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    const auto waited = std::chrono::steady_clock::now() - start;
    const Status status = driver_.query_event(end_);
    if (status != Status::not_ready || waited > limit) return status;
    // A short kernel is worth a busy core. Sleeping makes a long one a few percent later.
    if (waited > 20ms) std::this_thread::sleep_for(waited / 100);
  }
}

}  // namespace gpuvp::bridge::cuda
