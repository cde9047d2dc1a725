#include "worker.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace gpuvp::dataflow {
namespace {

/// Those that it may use, and at most its part of the node's. No collective can find that out: a node may be absent.
int cores_of_this_rank() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  const char* const neighbours = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  const int ranks_here = neighbours != nullptr ? std::max(1, std::atoi(neighbours)) : 1;
  return std::min(CPU_COUNT(&allowed), static_cast<int>(std::thread::hardware_concurrency()) / ranks_here);
}

/// One core is left for messages and for driving the GPU.
Lanes lanes_of_this_rank(const Plan& plan, bool has_gpu) {
  const Lanes most{std::max(1, cores_of_this_rank() - 1), !has_gpu ? 0 : plan.mapping == Mapping::two_level ? 2 : 1};
  Lanes needed{};
  for (const Stage& stage : plan.stages) {
    if (stage.cpu) needed[cpu] = most[cpu];
    if (stage.gpu) needed[gpu] = most[gpu];
  }
  return needed;
}

void require_rank_0(int status) {
  if (status != MPI_SUCCESS)
    fail("the node of rank 0 has failed. It held the channels, so no mapping can go on without it");
}

}  // namespace

Worker::Worker(const Plan& plan, MPI_Comm ranks)
    : plan_(plan),
      ranks_(ranks),
      gpu_(current_gpu()),
      lanes_(lanes_of_this_rank(plan, gpu_ >= 0)),
      queue_(plan, lanes_) {
  for (const Processor processor : {gpu, cpu}) {
    for (int lane = 0; lane < lanes_[processor]; ++lane) threads_.emplace_back([this, processor] { work(processor); });
  }
}

Worker::~Worker() {
  queue_.close();
  for (std::thread& thread : threads_) thread.join();
}

Greeting Worker::greeting() const {
  std::string shape = std::to_string(static_cast<int>(plan_.mapping));
  for (const Stage& stage : plan_.stages) {
    shape += '\n' + stage.name + ' ' + std::to_string(stage.value_bytes) + (stage.cpu ? " cpu" : "") +
             (stage.gpu ? " gpu" : "");
    for (const std::size_t input : stage.inputs) shape += ' ' + std::to_string(input);
  }
  return {std::hash<std::string>()(shape), lanes_};
}

void Worker::serve() {
  const Greeting own = greeting();
  require_rank_0(MPI_Send(&own, sizeof own, MPI_BYTE, 0, greeting_tag, ranks_));
  for (;;) {
    Task task;
    require_rank_0(MPI_Recv(&task.order, sizeof task.order, MPI_BYTE, 0, order_tag, ranks_, MPI_STATUS_IGNORE));
    if (task.order.stage == Order::stop) break;
    task.inputs.resize(plan_.stages[task.order.stage].inputs.size());
    for (Item& input : task.inputs) input = receive_input();
    accept(std::move(task));
  }
  require_rank_0(MPI_Send(&own, sizeof own, MPI_BYTE, 0, greeting_tag, ranks_));
}

Item Worker::receive_input() const {
  MPI_Status status;
  int size = 0;
  require_rank_0(MPI_Probe(0, input_tag, ranks_, &status));
  MPI_Get_count(&status, MPI_BYTE, &size);
  Item input = allocate_item(size);
  require_rank_0(MPI_Recv(input.bytes.data, size, MPI_BYTE, 0, input_tag, ranks_, MPI_STATUS_IGNORE));
  return input;
}

void Worker::work(Processor processor) {
  std::unique_ptr<Lane> lane;
  while (const std::optional<Task> task = queue_.take(processor)) {
    const Order& order = task->order;
    const Stage& stage = plan_.stages[order.stage];
    double start = 0;
    std::byte* const output = guarded(stage, order.item, [&] {
      if (!lane) lane = processor == gpu ? make_gpu_lane(gpu_) : make_cpu_lane();
      lane->make_room(*task);
      start = MPI_Wtime();
      return lane->run(stage, *task);
    });
    const Receipt receipt{processor, queue_.finish(order.stage, processor, MPI_Wtime() - start)};
    if (task->is_rehearsal) continue;
    std::memcpy(output + order.output_bytes, &receipt, sizeof receipt);
    const auto size = static_cast<int>(order.output_bytes + sizeof receipt);
    require_rank_0(MPI_Send(output, size, MPI_BYTE, 0, order.result_tag, ranks_));
  }
}

}  // namespace gpuvp::dataflow
