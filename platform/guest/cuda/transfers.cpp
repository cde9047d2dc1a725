// When each form returns follows "API synchronization behavior" in NVIDIA's manual of the runtime.
#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

/// Only a transfer with "Async" in its name can be.
bool is_captured(Call& call, const StreamPointer& stream, Form form) {
  if (form == Form::plain) forbid_capture(call, stream);
  return is_captured(call, stream);
}

/// When the stream's turn has come. An idle stream may still have to wait for the default one.
void carry_out(Call& call, const StreamPointer& stream, Form form, const HostTransfer& transfer) {
  call.prepare_to_queue(stream);
  if (form == Form::async && transfer.can_be_async) return queue_transfer(call, stream, transfer);
  call.wait(send(stream, abi::Record{}));
  call.unlocked(transfer.run);
}

void carry_out(Call& call, const StreamPointer& stream, Form /*form*/, const abi::Fill& command) {
  call.prepare_to_queue(stream);
  send(stream, command);
}

void carry_out(Call& call, const StreamPointer& stream, Form form, const abi::Copy& command) {
  const bool is_from_pageable = command.pageable != 0 && command.direction == abi::Direction::to_device;
  if (is_from_pageable && form == Form::plain) call.synchronize(stream);
  // Such a copy is ordered with all work on both GPUs, which waiting before and after it achieves.
  if (command.direction == abi::Direction::to_peer && form == Form::plain) {
    for (const std::uint64_t end : {command.from, command.to})
      call.synchronize(*given(call.runtime.allocations.find(end)).context);
  }
  // Within one GPU, a kernel does the copying.
  call.prepare_to_queue(stream, command.direction == abi::Direction::on_device ? launch_cost : queue_cost);
  if (is_from_pageable && command.height == 1 && command.width <= Ring::largest_payload) {
    send(stream, command,
         {static_cast<const std::byte*>(pointer_to(command.from)), command.width});  // staged in the ring
    return;
  }
  // Staging a larger copy keeps the host busy about as long as the copy lasts, which waiting for it stands for.
  const Mark end = send(stream, command);
  if (command.pageable != 0 || (form == Form::plain && command.direction != abi::Direction::on_device)) call.wait(end);
}

void carry_out(Call& call, const StreamPointer& stream, Form form, const Transfer& transfer) {
  std::visit([&](const auto& which) { carry_out(call, stream, form, which); }, transfer);
  if (form == Form::plain) stream->context.last_plain_transfer = end_of(stream);
}

void* in_symbol(Call& call, const void* symbol, std::size_t offset, std::size_t size) {
  const abi::Range variable = call.runtime.modules.load_variable(call.context(), symbol);
  require(offset <= variable.size && size <= variable.size - offset);
  return pointer_to(variable.address + offset);
}

}  // namespace

void copy(Call& call, const StreamPointer& stream, Form form, Rows to, Rows from, Extent extent, cudaMemcpyKind kind) {
  if (extent.width == 0 || extent.height == 0) return;
  if (is_captured(call, stream, form)) {
    return capture(call, *stream, copy_work(call, stream->context, copy_parameters(to, from, extent, kind)));
  }
  carry_out(call, stream, form, plan_copy(call, stream->context, to, from, extent, kind));
}

void copy_3d(Call& call, const StreamPointer& stream, Form form, const cudaMemcpy3DParms* parameters) {
  const CopyWork work = copy_work(call, stream->context, given(parameters));
  if (!work.transfers.empty() && is_captured(call, stream, form)) return capture(call, *stream, work);
  for (const Transfer& transfer : work.transfers) carry_out(call, stream, form, transfer);
}

void fill(Call& call, const StreamPointer& stream, Form form, Rows to, int value, Extent extent) {
  if (extent.width == 0 || extent.height == 0) return;
  const auto byte = static_cast<std::uint8_t>(value);
  if (is_captured(call, stream, form)) {
    const cudaMemsetParams parameters{const_cast<void*>(to.start), to.pitch, byte, 1, extent.width, extent.height};
    return capture(call, *stream, fill_work(call, stream->context, parameters));
  }
  carry_out(call, stream, form, plan_fill(call, stream->context, to, byte, extent));
}

void fill_3d(Call& call, const StreamPointer& stream, Form form, cudaPitchedPtr to, int value, cudaExtent extent) {
  for (const auto& [rows, size] : slices_of(to, extent)) fill(call, stream, form, rows, value, size);
}

void queue_transfer(Call& call, const StreamPointer& stream, const Transfer& transfer) {
  if (const auto* copy = std::get_if<abi::Copy>(&transfer)) {
    send(stream, *copy);
  } else if (const auto* fill = std::get_if<abi::Fill>(&transfer)) {
    send(stream, *fill);
  } else {
    queue_on_host(call, stream, [run = std::get<HostTransfer>(transfer).run](cudaError_t /*status*/) { run(); });
  }
}

void* symbol_as_target(Call& call, const void* symbol, std::size_t offset, std::size_t size, cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
  return in_symbol(call, symbol, offset, size);
}

void* symbol_as_source(Call& call, const void* symbol, std::size_t offset, std::size_t size, cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
  return in_symbol(call, symbol, offset, size);
}

}  // namespace gpuvp::guest

using namespace gpuvp::guest;

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return api(__func__, [&](Call& call) { result(address) = in_symbol(call, symbol, 0, 0); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return api(__func__,
             [&](Call& call) { result(size) = call.runtime.modules.load_variable(call.context(), symbol).size; });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                cudaStream_t stream) {
  return api(__func__, [&](Call& call) {
    call.device(to_device);
    call.device(from_device);
    copy(call, call.stream(stream), Form::async, {to}, {from}, {size}, cudaMemcpyDeviceToDevice);
  });
}

/// It is ordered with all work on both GPUs and on the current one, which waiting for them achieves.
cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return api(__func__, [&](Call& call) {
    for (const int device : {to_device, from_device, Call::current_device()}) call.synchronize(call.context(device));
    const StreamPointer stream = call.context(from_device).legacy_stream();
    copy(call, stream, Form::plain, {to}, {from}, {size}, cudaMemcpyDeviceToDevice);
    call.synchronize(stream);
  });
}

/// For the MPI library: the device that holds these bytes in one allocation, or -1. As a CUDA-aware MPI does by
/// CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, it sees to it that no cudaMemcpy or cudaMemset has returned early.
// NOLINTNEXTLINE(readability-identifier-naming): as the runtime's other names
extern "C" int gpuvpPrepareForNetwork(const void* pointer, std::size_t size) {
  try {
    Call call(__func__);
    const Allocation* allocation = call.runtime.allocations.find(address_of(pointer));
    if (allocation == nullptr || !allocation->holds(address_of(pointer), size)) return -1;
    const Context& owner = *allocation->context;
    call.check_for_faults();
    if (const std::optional<Mark> transfer = owner.last_plain_transfer) call.wait(*transfer);
    return owner.device();
  } catch (const CudaError&) {
    return -1;
  }
}
