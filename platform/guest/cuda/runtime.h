#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <type_traits>

#include "platform/guest/cuda/allocations.h"
#include "platform/guest/cuda/context.h"
#include "platform/guest/cuda/graphs/graphs.h"
#include "platform/guest/cuda/modules.h"

namespace gpuvp::guest {

struct Event {
  Context& context;
  unsigned flags = cudaEventDefault;
  std::optional<Mark> recorded;
  std::shared_ptr<std::int64_t> time;  ///< of that record, in picoseconds, once it is reached
  CapturePoint captured;               ///< if its latest record was
};

/// All that CUDA's interface makes global to a process.
struct Runtime {
  std::mutex mutex;  ///< guards the rest. It is not held while a thread waits for work on a GPU
  std::mutex callback_mutex;
  Driver driver;
  std::map<int, Context> contexts;
  Allocations allocations;
  Modules modules{driver, allocations};
  std::map<cudaStream_t, std::shared_ptr<Stream>> streams;
  std::map<cudaEvent_t, std::shared_ptr<Event>> events;
  std::set<std::pair<int, int>> peer_access;
  std::map<cudaMemPool_t, std::shared_ptr<MemoryPool>> pools;
  Graphs graphs{GraphMemory(allocations)};
  bool main_thread_has_left = false;  ///< by pthread_exit
  /// After a fault on any of its GPUs, a process can use none: they share one session with the back end.
  cudaError_t sticky_error = cudaSuccess;
  unsigned resets = 0;
};

/// What a call costs the host.
using HostCost = std::int64_t Context::Properties::*;
inline constexpr HostCost launch_cost = &Context::Properties::launch_call;
inline constexpr HostCost queue_cost = &Context::Properties::queue_call;
inline constexpr HostCost query_cost = &Context::Properties::sync_call;
inline constexpr HostCost mapping_cost = &Context::Properties::malloc_call;

/// One call into the runtime, which holds its lock. Members throw a CudaError.
class Call {
 public:
  explicit Call(const char* name);

  Runtime& runtime;
  std::unique_lock<std::mutex> lock;

  static int& current_device();
  /// Whether open or not.
  Context& device(int number);
  /// Open, and with no fault.
  Context& context(int number);
  Context& context() { return context(current_device()); }
  /// Takes cudaStreamLegacy and cudaStreamPerThread too; null is the former.
  std::shared_ptr<Stream> stream(cudaStream_t handle);
  std::shared_ptr<Event> event(cudaEvent_t handle);
  void check_for_faults();

  // These let go of the lock meanwhile.
  /// Takes as long as NVIDIA's driver does for such a call.
  void spend(const Context& context, HostCost cost, Time spent_anyway = {});
  /// What comes before each operation: it waits while the stream's queue is full, and spends the host's time.
  void prepare_to_queue(const std::shared_ptr<Stream>& stream, HostCost cost = queue_cost);
  void wait(const Mark& mark, std::optional<driver::WaitMode> mode = {});
  /// The same, but a fault only ends the wait.
  void wait_whatever_comes(const Mark& mark, driver::WaitMode mode);
  void synchronize(const std::shared_ptr<Stream>& stream);
  void synchronize(Context& context);

  template <class Work>
  void unlocked(Work work) {
    lock.unlock();
    work();
    lock.lock();
  }

 private:
  const char* name_;
};

/// Tells the user, makes the tenant count as failed, and throws cudaErrorNotSupported.
[[noreturn]] void refuse(Call& call, std::string_view feature);
/// Gives the user a notice, for what no result depends on.
void ignore(Call& call, std::string_view hint);

/// The frame of every function of the runtime. `body` takes the Call. What it throws becomes the thread's last error;
/// what it returns, if anything, is a status that is no error.
template <class Body>
cudaError_t api(const char* name, Body body) {
  try {
    Call call(name);
    if constexpr (std::is_void_v<decltype(body(call))>) {
      body(call);
      return cudaSuccess;
    } else {
      return body(call);
    }
  } catch (const CudaError& error) {
    return remember(error.code);
  } catch (const std::exception&) {  // no memory, or no more threads
    return remember(cudaErrorMemoryAllocation);
  }
}

}  // namespace gpuvp::guest
