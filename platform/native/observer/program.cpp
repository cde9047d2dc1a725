#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "gpu_bridge/cuda/kernel_timer.h"
#include "platform/native/observer/observer.h"

namespace gpuvp::platform::observer {
namespace {

namespace cuda = bridge::cuda;

void check(cudaError_t status) {
  if (status != cudaSuccess) give_up(fmt::format("CUDA reports: {}", REAL(cudaGetErrorString)(status)));
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  check(REAL(cudaEventCreate)(&event));
  return event;
}

/// Tells when an event happened, on the host's clock.
class EventClock {
 public:
  /// The GPU may be someone else's for a while, so the quickest of several tries counts.
  EventClock() {
    auto quickest = Clock::duration::max();
    for (int attempt = 0; attempt < 16; ++attempt) {
      cudaEvent_t event = new_event();
      const Instant before = Clock::now();
      check(REAL(cudaEventRecord)(event, nullptr));
      check(REAL(cudaEventSynchronize)(event));
      const auto taken = Clock::now() - before;
      if (taken >= quickest) continue;
      quickest = taken;
      reference_ = event;
      reference_time_ = before + taken / 2;
    }
  }

  Instant time_of(cudaEvent_t event) const {
    float milliseconds = 0;
    check(REAL(cudaEventSynchronize)(event));
    check(REAL(cudaEventElapsedTime)(&milliseconds, reference_, event));
    return reference_time_ + std::chrono::nanoseconds(static_cast<std::int64_t>(milliseconds * 1e6));
  }

 private:
  cudaEvent_t reference_ = nullptr;
  Instant reference_time_;
};

struct Stream {
  std::uint64_t operations = 0;
  bool end_is_marked = true;
  std::uint64_t digest = 0;
  std::vector<Time> kernels;
};

/// The driver sets some things up at the first copy, which belongs to making the context.
void warm_up() {
  std::vector<char> host(1 << 20);
  void* device = nullptr;
  check(REAL(cudaMalloc)(&device, host.size()));
  check(REAL(cudaMemset)(device, 0, host.size()));
  check(REAL(cudaMemcpy)(device, host.data(), host.size(), cudaMemcpyHostToDevice));
  check(REAL(cudaMemcpy)(host.data(), device, host.size(), cudaMemcpyDeviceToHost));
  check(REAL(cudaFree)(device));
}

cuda::Function function_of(const Launch& launch) {
  if (!launch.is_handle) {
    cudaFunction_t function = nullptr;
    REAL(cudaGetFuncBySymbol)(&function, launch.kernel);
    return reinterpret_cast<cuda::Function>(function);
  }
  static const auto get_function = reinterpret_cast<cuda::Status (*)(cuda::Function*, const void*)>(
      ::dlsym(::dlopen("libcuda.so.1", RTLD_NOW), "cuKernelGetFunction"));
  cuda::Function function = nullptr;
  get_function(&function, launch.kernel);
  return function;
}

class Program {
 public:
  std::mutex mutex;

  void add_stream(cudaStream_t handle) { by_handle_[handle] = &streams_[{::gettid(), streams_.size()}]; }

  void before(cudaStream_t handle, Operation operation) {
    if (clock_) return;
    warm_up();
    clock_.emplace();
    if (std::exchange(has_begun_, true)) return;
    // Handlers run in reverse, so this one comes before the runtime's own.
    std::atexit([] { the().finish(); });
    // An event would make a copy wait for a turn on the SMs.
    if (operation == Operation::on_sms) start_ = new_event();
    await_window();
    if (start_ != nullptr) check(REAL(cudaEventRecord)(start_, handle));
    page().first_start = Clock::now();
  }

  void after(cudaStream_t handle, Operation operation) {
    Stream& its = stream(handle);
    ++its.operations;
    if (page().task != Task::time_span) return;
    its.end_is_marked = std::ranges::count(known_lengths(), its.operations) > 0;
    if (!its.end_is_marked) return;
    if (operation == Operation::read_back) return ended_at(Clock::now());
    check(REAL(cudaEventRecord)(ends_.emplace_back(new_event()), handle));
  }

  bool time_kernel(const Launch& launch) try {
    const cuda::KernelCall call{function_of(launch),
                                {launch.grid.x, launch.grid.y, launch.grid.z},
                                {launch.block.x, launch.block.y, launch.block.z},
                                static_cast<unsigned>(launch.dynamic_shared),
                                launch.arguments,
                                launch.cooperative};
    if (call.function == nullptr) return false;
    check(REAL(cudaDeviceSynchronize)());
    if (!driver_) driver_.emplace();
    if (!timer_) timer_.emplace(*driver_);
    const cuda::KernelRun run = timer_->run(call, 1h);
    driver_->check(run.status, "run a kernel");
    Stream& its = stream(launch.stream);
    its.kernels.push_back(run.duration);
    its.digest = launch_digest(its.digest, call.grid.volume(), call.block.volume());
    return true;
  } catch (const bridge::RequestError&) {
    return false;
  } catch (const std::exception& error) {
    give_up(error.what());
  }

  void read_events() {
    if (!clock_) return;
    if (start_ != nullptr) page().first_start = clock_->time_of(std::exchange(start_, nullptr));
    for (cudaEvent_t end : std::exchange(ends_, {})) ended_at(clock_->time_of(end));
    clock_.reset();
    timer_.reset();
  }

  /// Never destroyed, since the program's own destructors may call CUDA.
  static Program& the() {
    static auto* const program = new Program;
    return *program;
  }

 private:
  /// The order of the simulated runtime's labels: by the thread that made them, and the legacy stream last.
  using StreamOrder = std::pair<pid_t, std::size_t>;

  static std::span<const std::uint64_t> known_lengths() {
    return {page().streams.lengths.data(), page().streams.count};
  }
  static void ended_at(Instant end) { page().last_end = std::max(page().last_end, end); }

  Stream& stream(cudaStream_t handle) {
    if (handle == nullptr || handle == cudaStreamLegacy) return legacy_;
    thread_local char own_default_stream = 0;
    if (handle == cudaStreamPerThread) handle = reinterpret_cast<cudaStream_t>(&own_default_stream);
    if (!by_handle_.contains(handle)) add_stream(handle);
    return *by_handle_[handle];
  }

  void save_kernel_times() const {
    std::ofstream file(std::getenv(page_variable) + std::string(kernel_file_suffix));
    StreamLengths& known = page().streams;
    for (const auto& [order, its] : streams_) {
      if (std::ranges::count(known_lengths(), its.operations) == 0) {
        if (known.count == known.lengths.size()) give_up("it has streams of more than 256 different lengths");
        known.lengths[known.count++] = its.operations;
      }
      if (its.kernels.empty()) continue;
      file << its.digest;
      for (const Time time : its.kernels) file << ' ' << time / 1ns;
      file << '\n';
    }
    if (!file.flush()) give_up("the times of its kernels cannot be written to the temporary folder");
  }

  void finish() {
    read_events();
    if (page().task == Task::time_kernels) save_kernel_times();
    if (!std::ranges::all_of(streams_, [](const auto& entry) { return entry.second.end_is_marked; }))
      give_up("it gave the GPU other work than in its run alone. Only a program that repeats itself can be measured");
    page().finished = true;
    while (!page().may_exit) std::this_thread::sleep_for(1ms);
  }

  std::map<StreamOrder, Stream> streams_;
  Stream& legacy_ = streams_[{INT32_MAX, 0}];
  std::map<cudaStream_t, Stream*> by_handle_;
  bool has_begun_ = false;

  std::optional<EventClock> clock_;
  cudaEvent_t start_ = nullptr;
  std::vector<cudaEvent_t> ends_;
  std::optional<cuda::Driver> driver_;
  std::optional<cuda::KernelTimer> timer_;
};

template <class Work>
void with_program(Work work) {
  if (page().task == Task::count_steps) return;
  const std::lock_guard lock(Program::the().mutex);
  work(Program::the());
}

}  // namespace

void stream_created(cudaStream_t stream) {
  with_program([&](Program& program) { program.add_stream(stream); });
}

void before_operation(cudaStream_t stream, Operation operation) {
  with_program([&](Program& program) { program.before(stream, operation); });
}

void after_operation(cudaStream_t stream, Operation operation) {
  with_program([&](Program& program) { program.after(stream, operation); });
}

bool time_kernel(const Launch& launch) {
  bool has_run = false;
  if (page().task == Task::time_kernels) with_program([&](Program& program) { has_run = program.time_kernel(launch); });
  return has_run;
}

void context_ends() {
  with_program([](Program& program) { program.read_events(); });
}

}  // namespace gpuvp::platform::observer
