#include <cstring>
#include <functional>

#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

/// One end of a transfer.
struct Place {
  enum class Memory : std::uint8_t { pageable, pinned, managed, device };  // only the last is not on the host

  Memory memory = Memory::pageable;
  Context* owner = nullptr;

  bool is_device() const { return memory == Memory::device; }
  bool is_managed() const { return memory == Memory::managed; }
  bool is_pageable() const { return memory == Memory::pageable; }
};

/// Also notes that `user` works on the memory, so that freeing it waits for that GPU.
Place locate(Call& call, const Context& user, Rows rows, Extent extent) {
  const std::uint64_t address = address_of(rows.start);
  require(address != 0);
  require(extent.height == 1 || extent.width <= rows.pitch, cudaErrorInvalidPitchValue);
  std::uint64_t size = 0;
  require(!__builtin_mul_overflow(extent.height - 1, rows.pitch, &size) &&
          !__builtin_add_overflow(size, extent.width, &size));

  Allocation* allocation = call.runtime.allocations.find(address);
  if (allocation == nullptr) {
    require((address < abi::device_window_start || address >= abi::device_window_end) && size < abi::device_window_end);
    return {};
  }
  require(allocation->holds(address, size));
  if (allocation->context != &user) allocation->used_by_another_gpu = true;
  if (allocation->is_managed()) return {Place::Memory::managed, allocation->context};
  return {allocation->is_on_device() ? Place::Memory::device : Place::Memory::pinned, allocation->context};
}

void check_kind(cudaMemcpyKind kind, Place to, Place from) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) require(!to.is_pageable());
  if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice) require(!from.is_pageable());
}

abi::Direction direction_of(Place to, Place from) {
  if (!from.is_device()) return abi::Direction::to_device;
  if (!to.is_device()) return abi::Direction::to_host;
  return to.owner == from.owner ? abi::Direction::on_device : abi::Direction::to_peer;
}

char* row_of(Rows rows, std::size_t row) {
  return static_cast<char*>(const_cast<void*>(rows.start)) + row * rows.pitch;
}

Extent joined(Extent extent) { return {extent.width * extent.height}; }

/// Moves bytes on the host, when the stream's turn has come. An idle stream may still have to wait for the default one.
void transfer_on_host(Call& call, const StreamPointer& stream, Form form, const std::function<void()>& transfer) {
  if (form == Form::async) return run_on_host(call, stream, [transfer](cudaError_t /*status*/) { transfer(); });
  call.prepare_to_queue(stream);
  call.wait(call.send(stream, abi::Record{}));
  call.unlocked(transfer);
}

/// The slices of a box in pitched memory, as few as possible: where they follow each other they are rows of one.
struct Box {
  Box(cudaPitchedPtr memory, cudaPos position, cudaExtent extent)
      : slice_pitch(memory.pitch * memory.ysize), has_no_gaps(extent.height == memory.ysize) {
    require(position.x + extent.width <= memory.pitch, cudaErrorInvalidPitchValue);
    require(extent.depth <= 1 || position.y + extent.height <= memory.ysize);
    first = {row_of({memory.ptr, memory.pitch}, position.z * memory.ysize + position.y) + position.x, memory.pitch};
  }

  Rows slice(std::size_t z) const { return {row_of({first.start, slice_pitch}, z), first.pitch}; }

  Rows first;
  std::size_t slice_pitch;
  bool has_no_gaps;
};

}  // namespace

// When each form returns follows "API synchronization behavior" in NVIDIA's manual of the runtime.
void copy(Call& call, const StreamPointer& stream, Form form, Rows to, Rows from, Extent extent, cudaMemcpyKind kind) {
  if (extent.width == 0 || extent.height == 0) return;
  const Place target = locate(call, stream->context, to, extent), source = locate(call, stream->context, from, extent);
  check_kind(kind, target, source);
  if (to.pitch == extent.width && from.pitch == extent.width) extent = joined(extent);

  if (!target.is_device() && !source.is_device()) {
    // To the program, managed memory is the device's. Any other copy from host to host makes it wait.
    const bool can_be_async =
        (target.is_managed() || source.is_managed()) && !target.is_pageable() && !source.is_pageable();
    return transfer_on_host(call, stream, can_be_async ? form : Form::plain, [=] {
      for (std::size_t row = 0; row < extent.height; ++row)
        std::memmove(row_of(to, row), row_of(from, row), extent.width);
    });
  }

  const abi::Copy command{.direction = direction_of(target, source),
                          .pageable = target.is_pageable() || source.is_pageable(),
                          .to = address_of(to.start),
                          .from = address_of(from.start),
                          .width = extent.width,
                          .height = extent.height,
                          .to_pitch = to.pitch,
                          .from_pitch = from.pitch};
  if (source.is_pageable() && form == Form::plain) call.synchronize(stream);
  // Such a copy is ordered with all work on both GPUs, which waiting before and after it achieves.
  if (command.direction == abi::Direction::to_peer && form == Form::plain) {
    call.synchronize(*source.owner);
    call.synchronize(*target.owner);
  }
  // Within one GPU, a kernel does the copying.
  call.prepare_to_queue(stream, command.direction == abi::Direction::on_device ? launch_cost : queue_cost);
  if (source.is_pageable() && extent.height == 1 && extent.width <= Ring::largest_payload) {
    call.send(stream, command, {static_cast<const std::byte*>(from.start), extent.width});  // staged in the ring
    return;
  }
  // Staging a larger copy keeps the host busy about as long as the copy lasts, which waiting for it stands for.
  const Mark end = call.send(stream, command);
  if (command.pageable != 0 || (form == Form::plain && command.direction != abi::Direction::on_device)) call.wait(end);
}

void copy_3d(Call& call, const StreamPointer& stream, Form form, const cudaMemcpy3DParms* parameters) {
  require(parameters != nullptr);
  if (parameters->srcArray != nullptr || parameters->dstArray != nullptr) refuse(call, "a copy with a CUDA array");
  const auto [width, height, depth] = parameters->extent;
  const Box to(parameters->dstPtr, parameters->dstPos, parameters->extent);
  const Box from(parameters->srcPtr, parameters->srcPos, parameters->extent);
  if (to.has_no_gaps && from.has_no_gaps) {
    return copy(call, stream, form, to.first, from.first, {width, height * depth}, parameters->kind);
  }
  for (std::size_t z = 0; z < depth; ++z) {
    copy(call, stream, form, to.slice(z), from.slice(z), {width, height}, parameters->kind);
  }
}

void fill(Call& call, const StreamPointer& stream, Form form, Rows to, int value, Extent extent) {
  if (extent.width == 0 || extent.height == 0) return;
  const Place target = locate(call, stream->context, to, extent);
  require(!target.is_pageable());
  if (to.pitch == extent.width) extent = joined(extent);

  if (target.is_device()) {
    call.prepare_to_queue(stream);
    call.send(stream, abi::Fill{.value = static_cast<std::uint8_t>(value),
                                .to = address_of(to.start),
                                .width = extent.width,
                                .height = extent.height,
                                .pitch = to.pitch});
    return;
  }
  transfer_on_host(call, stream, form, [=] {
    for (std::size_t row = 0; row < extent.height; ++row) std::memset(row_of(to, row), value, extent.width);
  });
}

void fill_3d(Call& call, const StreamPointer& stream, Form form, cudaPitchedPtr to, int value, cudaExtent extent) {
  const Box box(to, {}, extent);
  if (box.has_no_gaps) return fill(call, stream, form, box.first, value, {extent.width, extent.height * extent.depth});
  for (std::size_t z = 0; z < extent.depth; ++z) {
    fill(call, stream, form, box.slice(z), value, {extent.width, extent.height});
  }
}

void* in_symbol(Call& call, const void* symbol, std::size_t offset, std::size_t size) {
  const abi::Range variable = call.runtime.modules.load_variable(call.context(), symbol);
  require(offset <= variable.size && size <= variable.size - offset);
  return pointer_to(variable.address + offset);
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
