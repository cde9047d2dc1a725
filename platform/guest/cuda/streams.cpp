#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {

HostTasks::Work host_task(const HostWork& work) {
  return [parameters = work.parameters](cudaError_t status) {
    if (status == cudaSuccess) parameters.fn(parameters.userData);
  };
}

void queue_on_host(Call& call, const StreamPointer& stream, HostTasks::Work work) {
  // The record completes when the stream's turn has come, the rules of the default stream included.
  HostTasks::add(call, stream, send(stream, abi::Record{}), std::move(work));
}

void run_on_host(Call& call, const StreamPointer& stream, HostTasks::Work work) {
  call.prepare_to_queue(stream);
  queue_on_host(call, stream, std::move(work));
}

cudaError_t query(Call& call, const StreamPointer& stream) {
  forbid_capture(call, stream);
  forbid_beside_capture(call);
  call.spend(stream->context, query_cost);
  const bool is_idle = stream->id == 0 ? stream->context.unfinished_work(true).empty() : end_of(stream).reached();
  call.check_for_faults();
  return is_idle ? cudaSuccess : cudaErrorNotReady;
}

}  // namespace gpuvp::guest

using namespace gpuvp::guest;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* handle, unsigned flags, int priority) {
  return api(__func__, [&](Call& call) {
    require(handle != nullptr && flags <= cudaStreamNonBlocking);
    Context& context = call.context();
    call.spend(context, queue_cost);
    const StreamPointer stream = context.create_stream(flags, priority);
    *handle = reinterpret_cast<cudaStream_t>(stream.get());
    call.runtime.streams[*handle] = stream;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return cudaStreamCreateWithPriority(handle, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* handle) { return cudaStreamCreateWithFlags(handle, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return api(__func__, [&](Call& call) {
    const StreamPointer stream = call.stream(handle);
    require(call.runtime.streams.erase(handle) == 1, cudaErrorInvalidResourceHandle);
    if (const auto capture = stream->capturing.capture; capture && capture->streams.front() == stream) {
      capture->release_streams();
      std::erase(call.runtime.graphs.captures, capture);
    }
    Context::retire(*stream);
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api(__func__, [&](Call& call) {
    call.context();
    if (least != nullptr) *least = least_priority;
    if (greatest != nullptr) *greatest = greatest_priority;
  });
}
