#include "dispatcher.h"

#include <algorithm>
#include <cstring>

namespace gpuvp::dataflow {
namespace {

void require_sendable(const Stage& stage, std::size_t item, std::size_t values) {
  if (values <= most_item_bytes / stage.value_bytes) return;
  fail("item " + std::to_string(item) + " of " + name_of(stage) + " has " + std::to_string(values) +
       " values, and an item has at most 2 GB. Cut the work into more items");
}

}  // namespace

Dispatcher::Dispatcher(const Plan& plan, MPI_Comm ranks, int rank_count)
    : plan_(plan), ranks_(ranks), rank_count_(rank_count), own_worker_(plan, ranks), mapper_(plan, rank_count) {
  int tag = first_result_tag;
  for (const Stage& stage : plan.stages) first_tags_.push_back(std::exchange(tag, tag + stage.capacity));
  mapper_.joined(0, own_worker_.greeting().lanes);
  for (int rank = 1; rank < rank_count; ++rank) await_greeting(rank);
}

Dispatcher::~Dispatcher() {
  const Order stop;
  for (int rank = 1; rank < rank_count_; ++rank) {
    if (!mapper_.is_lost(rank)) MPI_Send(&stop, sizeof stop, MPI_BYTE, rank, order_tag, ranks_);
  }
  while (!receives_.empty()) collect(true);
}

Report Dispatcher::run(std::size_t items) {
  const double start = MPI_Wtime();
  report_ = {0, std::vector<Report::Rank>(rank_count_)};
  channels_.emplace(plan_, items);
  // Sources and sinks take time, so between their calls the ranks are seen to.
  for (bool has_moved = true; !channels_->are_drained();) {
    collect(!has_moved);
    dispatch();
    has_moved = channels_->feed_and_deliver();
  }
  // The program may now change or destroy what its components use.
  own_worker_.wait_for_rehearsals();
  for (int rank = 0; rank < rank_count_; ++rank) report_.ranks[rank].has_failed = mapper_.is_lost(rank);
  report_.seconds = MPI_Wtime() - start;
  return report_;
}

/// Later stages first, since they make room in the channels.
void Dispatcher::dispatch() {
  for (std::size_t stage = plan_.stages.size(); stage-- > 0;) {
    if (plan_.stages[stage].source) continue;
    while (const std::optional<std::size_t> item = channels_->ready_item(stage)) {
      const std::optional<int> rank = mapper_.choose(stage, *item, *channels_, MPI_Wtime());
      if (!rank) break;
      send(prepare(stage, *item), *rank);
    }
  }
}

Task Dispatcher::prepare(std::size_t number, std::size_t item) {
  const Stage& stage = plan_.stages[number];
  std::vector<Item> inputs = channels_->start(number, item);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Stage& maker = plan_.stages[stage.inputs[index]];
    require_sendable(maker, item, inputs[index].bytes.size / maker.value_bytes);
  }
  const std::size_t values = guarded(stage, item, [&] { return stage.output_size(item, bytes_of(inputs).data()); });
  require_sendable(stage, item, values);
  const int tag = first_tags_[number] + static_cast<int>(item % stage.capacity);
  return {{number, item, values * stage.value_bytes, tag}, std::move(inputs)};
}

void Dispatcher::send(Task task, int rank) {
  task.order.may_rehearse = mapper_.may_rehearse(rank, task.order.stage);
  auto owned = std::make_unique<Awaited>();
  Awaited& awaited = *owned;
  const Order& order = awaited.task.emplace(std::move(task)).order;
  awaited.rank = rank;
  awaited.output = allocate_item(order.output_bytes, sizeof(Receipt));
  await(std::move(owned), awaited.output.bytes.data, order.output_bytes + sizeof(Receipt), order.result_tag);
  mapper_.started(rank, order.stage);
  if (rank == 0) return own_worker_.accept(*awaited.task);

  const auto post = [&](const void* bytes, std::size_t size, Tag tag) {
    MPI_Isend(bytes, static_cast<int>(size), MPI_BYTE, rank, tag, ranks_,
              &awaited.sends.emplace_back(MPI_REQUEST_NULL));
  };
  post(&order, sizeof order, order_tag);
  for (const Item& input : awaited.task->inputs) post(input.bytes.data, input.bytes.size, input_tag);
}

void Dispatcher::await_greeting(int rank) {
  auto awaited = std::make_unique<Awaited>();
  awaited->rank = rank;
  Greeting* const into = &awaited->greeting;
  await(std::move(awaited), into, sizeof(Greeting), greeting_tag);
}

void Dispatcher::await(std::unique_ptr<Awaited> awaited, void* into, std::size_t size, int tag) {
  if (MPI_Irecv(into, static_cast<int>(size), MPI_BYTE, awaited->rank, tag, ranks_, &receives_.emplace_back()) !=
      MPI_SUCCESS) {
    fail("MPI refuses a receive from rank " + std::to_string(awaited->rank));
  }
  awaited_.push_back(std::move(awaited));
}

void Dispatcher::collect(bool waits) {
  if (receives_.empty()) return;
  std::vector<int> places(receives_.size());
  std::vector<MPI_Status> statuses(receives_.size());
  int count = 0;
  const int result = (waits ? MPI_Waitsome : MPI_Testsome)(static_cast<int>(receives_.size()), receives_.data(), &count,
                                                           places.data(), statuses.data());
  for (int index = 0; index < count; ++index) {
    const std::unique_ptr<Awaited> awaited = std::move(awaited_[places[index]]);
    const bool has_arrived = result == MPI_SUCCESS || statuses[index].MPI_ERROR == MPI_SUCCESS;
    if (!has_arrived) mapper_.lost(awaited->rank);
    awaited->task ? take_output(*awaited, has_arrived) : take_greeting(*awaited, has_arrived);
  }
  for (std::size_t place = awaited_.size(); count > 0 && place-- > 0;) {
    if (awaited_[place]) continue;
    awaited_.erase(awaited_.begin() + place);
    receives_.erase(receives_.begin() + place);
  }
}

/// The receive for the second one also tells of the loss of a rank that has no task.
void Dispatcher::take_greeting(const Awaited& awaited, bool has_arrived) {
  if (!has_arrived || mapper_.has_joined(awaited.rank)) return;
  if (awaited.greeting.digest != own_worker_.greeting().digest) {
    fail("rank " + std::to_string(awaited.rank) +
         " has built another graph than rank 0. All need the same mapping, sources and components, in the same order");
  }
  mapper_.joined(awaited.rank, awaited.greeting.lanes);
  await_greeting(awaited.rank);
}

void Dispatcher::take_output(Awaited& awaited, bool has_arrived) {
  // They have ended by now, in one way or the other.
  for (MPI_Request& send : awaited.sends) MPI_Wait(&send, MPI_STATUS_IGNORE);
  const Order& order = awaited.task->order;
  Report::Rank& counts = report_.ranks[awaited.rank];
  mapper_.ended(awaited.rank, order.stage);
  if (!has_arrived) {
    ++counts.lost_tasks;
    return channels_->put_back(order.stage, order.item);
  }
  Receipt receipt;
  std::memcpy(&receipt, awaited.output.bytes.end(), sizeof receipt);
  ++(receipt.processor == gpu ? counts.gpu_tasks : counts.cpu_tasks);
  mapper_.measured(awaited.rank, order.stage, receipt.capacity, MPI_Wtime());
  channels_->finish(order.stage, order.item, std::move(awaited.output));
}

}  // namespace gpuvp::dataflow
