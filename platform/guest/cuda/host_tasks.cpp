#include "platform/guest/cuda/host_tasks.h"

#include <unistd.h>

#include <thread>

#include "platform/guest/cuda/runtime.h"

namespace gpuvp::guest {

void HostTasks::add(Call& call, const std::shared_ptr<Stream>& stream, const Mark& after, Work work) {
  if (!stream->host_tasks) stream->host_tasks = std::make_shared<HostTasks>();
  HostTasks& tasks = *stream->host_tasks;
  if (!tasks.has_thread_) start_thread(stream->host_tasks);
  if (call.runtime.main_thread_has_left) tasks.ending_ = true;
  tasks.tasks_.push_back({after, std::move(work), send(stream, abi::Gate{})});
  tasks.changed_.notify_one();
}

void HostTasks::start_thread(const std::shared_ptr<HostTasks>& tasks) {
  tasks->thread_id_ = 0;
  std::thread([tasks] {
    tasks->thread_id_ = ::gettid();
    tasks->thread_id_.notify_one();
    tasks->run();
  }).detach();
  tasks->has_thread_ = true;
  tasks->thread_id_.wait(0);
  leave_out_of_thread_numbers(tasks->thread_id_);
}

void HostTasks::end() {
  ending_ = true;
  changed_.notify_one();
}

void HostTasks::run() {
  Call call("a stream's host function");
  while (true) {
    changed_.wait(call.lock, [&] { return ending_ || !tasks_.empty(); });
    has_thread_ = !tasks_.empty();
    if (!has_thread_) return;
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
