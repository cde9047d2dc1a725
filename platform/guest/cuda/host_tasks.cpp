#include "platform/guest/cuda/host_tasks.h"

#include <thread>

#include "platform/guest/cuda/runtime.h"

namespace gpuvp::guest {

void HostTasks::add(Call& call, const std::shared_ptr<Stream>& stream, const Mark& after, Work work) {
  if (!stream->host_tasks) {
    const auto tasks = std::make_shared<HostTasks>();
    std::thread([tasks] { tasks->run(); }).detach();
    stream->host_tasks = tasks;
  }
  stream->host_tasks->tasks_.push_back({after, std::move(work), call.send(stream, abi::Gate{})});
  stream->host_tasks->changed_.notify_one();
}

void HostTasks::end() {
  ending_ = true;
  changed_.notify_one();
}

void HostTasks::run() {
  Call call("a stream's host function");
  while (true) {
    changed_.wait(call.lock, [&] { return ending_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();

    call.wait_whatever_comes(task.after, driver::WaitMode::interrupt);
    Context& context = task.gate.stream->context;
    if (task.work) {
      const cudaError_t status = context.fault();
      call.unlocked([&] {
        // CUDA runs them on one thread, and programs may count on that.
        const std::lock_guard one_at_a_time(call.runtime.callback_mutex);
        task.work(status);
      });
    }
    if (!task.gate.reached()) context.ring().send(abi::OpenGate{.stream = task.gate.stream->id});
  }
}

}  // namespace gpuvp::guest
