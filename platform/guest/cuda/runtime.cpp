#include "platform/guest/cuda/runtime.h"

#include <pthread.h>

#include <cstdio>

#include "platform/guest/cuda/host_tasks.h"

namespace gpuvp::guest {
namespace {

/// About as many operations as CUDA queues before a launch blocks.
constexpr std::uint64_t deepest_queue = 1024;

/// About what this runtime's own instructions take in a call, and again to queue an operation. It counts towards the
/// cost.
constexpr Time own_time = 250ns;

/// Never destroyed: constructors and destructors of the program's static objects call the runtime too.
Runtime& the_runtime() {
  static auto* const runtime = new Runtime;
  return *runtime;
}

/// Retires a thread's default streams when it ends.
struct ThreadStreams {
  ~ThreadStreams() {
    const Call call("the end of a thread");
    for (auto& [device, context] : call.runtime.contexts) {
      if (const auto entry = context.per_thread_streams.extract(thread_number())) Context::retire(*entry.mapped());
    }
  }
};

/// After pthread_exit in main, a process lasts as long as any thread does. The runtime's own must not keep it.
[[gnu::constructor]] void watch_main_thread() {
  const auto on_leaving = [](void* /*value*/) {
    const Call call("the end of the main thread");
    call.runtime.main_thread_has_left = true;
    for (auto& [device, context] : call.runtime.contexts) {
      for (const auto& [id, stream] : context.streams()) {
        if (stream->host_tasks) stream->host_tasks->end();
      }
    }
  };
  pthread_key_t key{};
  if (::pthread_key_create(&key, on_leaving) == 0) ::pthread_setspecific(key, &the_runtime());
}

/// Runs after the program's own exit handlers and destructors, which may still synchronise.
[[gnu::destructor]] void report_unfinished_kernels() {
  const Call call("the end of the program");
  for (const auto& [device, context] : call.runtime.contexts) {
    for (const Mark& mark : context.unfinished_work(false)) {
      if (mark.stream->completed() >= mark.stream->last_launch) continue;
      return call.runtime.driver.report(
          "the program ended before its kernels did, so their output and their faults are lost. Call "
          "cudaDeviceSynchronize before it ends",
          driver::Severity::notice);
    }
  }
}

}  // namespace

Call::Call(const char* name) : runtime(the_runtime()), lock(runtime.mutex), name_(name) {}

int& Call::current_device() {
  thread_local int device = 0;
  return device;
}

Context& Call::device(int number) {
  require(number >= 0 && number < runtime.driver.gpu_count(), cudaErrorInvalidDevice);
  return runtime.contexts.try_emplace(number, runtime.driver, number).first->second;
}

Context& Call::context(int number) {
  Context& context = device(number);
  check_for_faults();
  if (!context.is_open()) context.open();
  return context;
}

std::shared_ptr<Stream> Call::stream(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return context().legacy_stream();
  if (handle == cudaStreamPerThread) {
    [[maybe_unused]] thread_local const ThreadStreams retired_with_the_thread;
    Context& current = context();
    std::shared_ptr<Stream>& stream = current.per_thread_streams[thread_number()];
    if (!stream) stream = current.create_stream(cudaStreamDefault, 0);
    return stream;
  }
  check_for_faults();
  const auto found = runtime.streams.find(handle);
  require(found != runtime.streams.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

std::shared_ptr<Event> Call::event(cudaEvent_t handle) {
  check_for_faults();
  const auto found = runtime.events.find(handle);
  require(found != runtime.events.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

void Call::check_for_faults() {
  for (const auto& [number, context] : runtime.contexts) {
    if (runtime.sticky_error == cudaSuccess) runtime.sticky_error = context.fault();
  }
  require(runtime.sticky_error == cudaSuccess, runtime.sticky_error);
}

void Call::spend(const Context& context, HostCost cost, Time spent_anyway) {
  const Time rest = Time{*context.properties().*cost} - own_time - spent_anyway;
  if (rest > Time{}) unlocked([&] { runtime.driver.spend(rest.count()); });
  require(context.is_open(), cudaErrorContextIsDestroyed);  // by another thread, meanwhile
}

void Call::prepare_to_queue(const std::shared_ptr<Stream>& stream, HostCost cost) {
  if (stream->submitted - stream->last_graph >= deepest_queue) wait({stream, stream->submitted - deepest_queue + 1});
  spend(stream->context, cost, own_time);
}

void Call::wait(const Mark& mark, std::optional<driver::WaitMode> mode) {
  wait_whatever_comes(mark, mode.value_or(mark.stream->context.wait_mode()));
  check_for_faults();
}

void Call::wait_whatever_comes(const Mark& mark, driver::WaitMode mode) {
  if (mark.reached()) return;
  const auto gpu = static_cast<std::uint32_t>(mark.stream->context.device());
  unlocked([&] {
    std::fflush(stdout);  // what a kernel prints must come after what the host has
    runtime.driver.wait({address_of(&mark.stream->progress), mark.count, mode, gpu, address_of(name_)});
  });
}

void Call::synchronize(const std::shared_ptr<Stream>& stream) {
  if (stream->id != 0) return wait(end_of(stream));
  for (const Mark& mark : stream->context.unfinished_work(true)) wait(mark);
  check_for_faults();
}

void Call::synchronize(Context& context) {
  for (const Mark& mark : context.unfinished_work(false)) wait(mark);
  check_for_faults();
  runtime.allocations.release_due();
}

}  // namespace gpuvp::guest
