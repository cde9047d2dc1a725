#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {

void queue_record(const StreamPointer& stream, Event& event) {
  require(&event.context == &stream->context, cudaErrorInvalidResourceHandle);
  // Each record has a word of its own, since an earlier one may still be on its way in another stream.
  event.time = (event.flags & cudaEventDisableTiming) == 0 ? std::make_shared<std::int64_t>() : nullptr;
  event.recorded = send(stream, abi::Record{.timestamp = address_of(event.time.get())});
  event.captured = {};
  auto& timestamps = stream->timestamps;
  while (!timestamps.empty() && timestamps.front().first <= stream->completed()) timestamps.pop_front();
  if (event.time) timestamps.emplace_back(event.recorded->count, event.time);
}

void queue_wait(Call& call, const StreamPointer& stream, const Mark& mark) {
  if (&mark.stream->context != &stream->context) return HostTasks::add(call, stream, mark, {});
  // A stream that has got there may be gone. It is an operation all the same, so that counts do not depend on timing.
  send(stream, mark.reached() ? abi::Wait{} : abi::Wait{.other = mark.stream->id, .count = mark.count});
}

void record(Call& call, const StreamPointer& stream, cudaEvent_t handle, bool is_external) {
  const std::shared_ptr<Event> event = call.event(handle);
  require(&event->context == &stream->context, cudaErrorInvalidResourceHandle);
  if (capture_record(call, stream, event, is_external)) return;
  call.prepare_to_queue(stream, (event->flags & cudaEventDisableTiming) == 0 ? queue_cost : query_cost);
  queue_record(stream, *event);
}

void wait_for_event(Call& call, const StreamPointer& stream, cudaEvent_t handle, bool is_external) {
  const std::shared_ptr<Event> event = call.event(handle);
  const std::optional<Mark> mark = event->recorded;
  if (capture_wait(call, stream, event, is_external) || !mark) return;
  call.prepare_to_queue(stream, query_cost);
  queue_wait(call, stream, *mark);
}

}  // namespace gpuvp::guest

using namespace gpuvp;
using namespace gpuvp::guest;

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return api(__func__, [&](Call& call) {
    require(handle != nullptr && flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
    const auto event = std::make_shared<Event>(Event{call.context(), flags});
    *handle = reinterpret_cast<cudaEvent_t>(event.get());
    call.runtime.events[*handle] = event;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* handle) { return cudaEventCreateWithFlags(handle, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return api(__func__, [&](Call& call) {
    call.event(handle);
    call.runtime.events.erase(handle);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return api(__func__, [&](Call& call) {
    const std::shared_ptr<Event> event = call.event(handle);
    forbid_capture(*event);
    forbid_beside_capture(call);
    call.spend(event->context, query_cost);
    const bool is_done = !event->recorded || event->recorded->reached();
    call.check_for_faults();
    return is_done ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return api(__func__, [&](Call& call) {
    const Event event = *call.event(handle);
    forbid_capture(event);
    forbid_beside_capture(call);
    const bool sleeps = (event.flags & cudaEventBlockingSync) != 0;
    if (event.recorded) call.wait(*event.recorded, sleeps ? std::optional(driver::WaitMode::interrupt) : std::nullopt);
    trim_pools(call);
    call.spend(event.context, query_cost);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api(__func__, [&](Call& call) {
    require(milliseconds != nullptr);
    const std::shared_ptr<Event> first = call.event(start), last = call.event(end);
    forbid_capture(*first);
    forbid_capture(*last);
    require(first->time && last->time && &first->context == &last->context, cudaErrorInvalidResourceHandle);
    if (!first->recorded->reached() || !last->recorded->reached()) return cudaErrorNotReady;
    *milliseconds = static_cast<float>(to_seconds(Time{*last->time - *first->time}) * 1e3);
    return cudaSuccess;
  });
}

#if CUDART_VERSION >= 12080 && CUDART_VERSION < 13000
cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}
#endif
