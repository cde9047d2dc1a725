#include "platform/guest/cuda/context.h"

#include <algorithm>

#include "platform/guest/cuda/host_tasks.h"

namespace gpuvp::guest {
namespace {

cudaError_t error_for(abi::Fault fault) {
  switch (fault) {
    case abi::Fault::illegal_address:
      return cudaErrorIllegalAddress;
    case abi::Fault::misaligned_address:
      return cudaErrorMisalignedAddress;
    case abi::Fault::assertion:
      return cudaErrorAssert;
    case abi::Fault::watchdog:
      return cudaErrorLaunchTimeout;
    case abi::Fault::unsupported:
      return cudaErrorNotSupported;
    case abi::Fault::backend_refused:
      return cudaErrorNoKernelImageForDevice;
    case abi::Fault::trap:
    case abi::Fault::launch_failure:
      return cudaErrorLaunchFailure;
    default:
      return cudaErrorUnknown;
  }
}

}  // namespace

void Context::open() {
  ring_.emplace(driver_.open_context(device_));
  constexpr std::uint64_t legacy_label = 1ULL << 63;
  add_stream({.context = *this, .label = legacy_label | static_cast<std::uint64_t>(device_) << 32 | times_opened_++});
  if (!properties_) request(abi::QueryProperties{}, &properties_.emplace());
}

void Context::close() {
  driver_.close_context(device_);
  for (const auto& [id, stream] : streams_) retire(*stream);
  streams_.clear();
  per_thread_streams.clear();
  ring_.reset();
}

cudaError_t Context::fault() const {
  return is_open() && legacy_stream()->completed() == abi::failed_progress ? error_for(ring_->fault()) : cudaSuccess;
}

driver::WaitMode Context::wait_mode() const {
  if ((settings.flags & cudaDeviceScheduleBlockingSync) != 0) return driver::WaitMode::interrupt;
  return (settings.flags & cudaDeviceScheduleYield) != 0 ? driver::WaitMode::yield : driver::WaitMode::spin;
}

std::uint32_t Context::free_stream_id() {
  // Ids are used again, so that a program that makes a stream for each step has few rows in the timeline.
  std::erase_if(streams_, [&](const auto& entry) {
    const bool is_over = entry.second->retired && end_of(entry.second).reached();
    if (is_over) ring_->send(abi::DestroyStream{.stream = entry.first});
    return is_over;
  });
  std::uint32_t id = 1;
  while (streams_.contains(id)) ++id;
  return id;
}

std::shared_ptr<Stream> Context::create_stream(unsigned stream_flags, int priority) {
  thread_local std::uint32_t streams_created = 0;
  const std::uint64_t label = std::uint64_t{thread_number()} << 32 | ++streams_created;
  return add_stream(
      {*this, free_stream_id(), label, stream_flags, std::clamp(priority, greatest_priority, least_priority)});
}

std::shared_ptr<Stream> Context::side_stream(Stream& parent, std::size_t number) {
  std::shared_ptr<Stream>& side = parent.side_streams[{device_, number}];
  if (side && !side->retired) return side;
  constexpr int first_unused_bit = 52;  // of a label, whose thread number has 20
  const std::uint64_t label = parent.label | ++parent.side_streams_made << first_unused_bit;
  return side = add_stream({*this, free_stream_id(), label, cudaStreamNonBlocking, parent.priority});
}

void Context::retire(Stream& stream) {
  stream.retired = true;
  if (stream.host_tasks) stream.host_tasks->end();
  for (const auto& [place, side] : std::exchange(stream.side_streams, {})) retire(*side);
}

std::vector<Mark> Context::unfinished_work(bool blocking_only) const {
  std::vector<Mark> marks;
  for (const auto& [id, stream] : streams_) {
    const bool counts = !blocking_only || stream->flags != cudaStreamNonBlocking;
    if (counts && stream->completed() < stream->submitted) marks.push_back(end_of(stream));
  }
  return marks;
}

abi::Status Context::await_reply(const std::uint64_t& status) const {
  driver_.wait({address_of(&status), 1, driver::WaitMode::spin, static_cast<std::uint32_t>(device_),
                address_of("a request to the GPU")});
  const auto reply = static_cast<abi::Status>(__atomic_load_n(&status, __ATOMIC_ACQUIRE));
  if (reply == abi::Status::context_failed) throw CudaError{error_for(ring_->fault())};
  return reply;
}

std::shared_ptr<Stream> Context::add_stream(Stream stream) {
  const auto added = std::make_shared<Stream>(std::move(stream));
  ring_->send(abi::CreateStream{.stream = added->id,
                                .priority = static_cast<std::int16_t>(added->priority),
                                .blocking = added->flags != cudaStreamNonBlocking,
                                .progress = address_of(&added->progress),
                                .label = added->label});
  return streams_[added->id] = added;
}

}  // namespace gpuvp::guest
