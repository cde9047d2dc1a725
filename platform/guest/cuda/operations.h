#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "platform/guest/cuda/host_tasks.h"
#include "platform/guest/cuda/runtime.h"
#include "platform/guest/cuda/work.h"

/// What can be put into a stream. stream_ordered_calls.cpp gives each its names in CUDA's interface.
namespace gpuvp::guest {

using StreamPointer = std::shared_ptr<Stream>;

/// Whether a copy or a fill has "Async" in its name. When it really returns depends on its memory too.
enum class Form : std::uint8_t { plain, async };

/// Rows of bytes, each `pitch` after the last.
struct Rows {
  const void* start = nullptr;
  std::size_t pitch = 0;
};

struct Extent {
  std::size_t width = 0, height = 1;
};

struct KernelCall {
  const void* function = nullptr;
  dim3 grid, block;
  void** arguments = nullptr;
  std::size_t dynamic_shared = 0;
  bool cooperative = false;
};

// A function that ends in _work checks and prepares. One that starts with queue_ only sends, and keeps the lock.
// The others do all that a call does: they may capture, take the host's time, and wait.

// transfer_work.cpp
Transfer plan_copy(Call& call, const Context& context, Rows to, Rows from, Extent extent, cudaMemcpyKind kind);
Transfer plan_fill(Call& call, const Context& context, Rows to, unsigned value, Extent extent,
                   unsigned element_size = 1);
cudaMemcpy3DParms copy_parameters(Rows to, Rows from, Extent extent, cudaMemcpyKind kind);
CopyWork copy_work(Call& call, const Context& context, const cudaMemcpy3DParms& parameters);
FillWork fill_work(Call& call, const Context& context, const cudaMemsetParams& parameters);
/// As few as cover the box.
std::vector<std::pair<Rows, Extent>> slices_of(cudaPitchedPtr memory, cudaExtent extent);

// transfers.cpp
void copy(Call& call, const StreamPointer& stream, Form form, Rows to, Rows from, Extent extent, cudaMemcpyKind kind);
void copy_3d(Call& call, const StreamPointer& stream, Form form, const cudaMemcpy3DParms* parameters);
void fill(Call& call, const StreamPointer& stream, Form form, Rows to, int value, Extent extent);
void fill_3d(Call& call, const StreamPointer& stream, Form form, cudaPitchedPtr to, int value, cudaExtent extent);
void queue_transfer(Call& call, const StreamPointer& stream, const Transfer& transfer);
// The device's address of `size` bytes at `offset` in a variable.
void* symbol_as_target(Call& call, const void* symbol, std::size_t offset, std::size_t size, cudaMemcpyKind kind);
void* symbol_as_source(Call& call, const void* symbol, std::size_t offset, std::size_t size, cudaMemcpyKind kind);

// launches.cpp
KernelWork kernel_work(Call& call, Context& context, const KernelCall& kernel);
/// Throws unless the GPU holds all its blocks at once.
void make_cooperative(Call& call, Context& context, KernelWork& work);
/// Refuses or ignores any other attribute.
bool asks_for_cooperation(Call& call, const cudaLaunchAttribute& attribute);
void queue_kernel(const StreamPointer& stream, const KernelWork& work, bool in_graph);
void launch(Call& call, const StreamPointer& stream, const KernelCall& kernel);

// kernels.cpp
int blocks_per_sm(Context& context, LoadedKernel& kernel, int threads, std::size_t dynamic_shared);

// events.cpp
void queue_record(const StreamPointer& stream, Event& event);
void queue_wait(Call& call, const StreamPointer& stream, const Mark& mark);
void record(Call& call, const StreamPointer& stream, cudaEvent_t handle, bool is_external);
void wait_for_event(Call& call, const StreamPointer& stream, cudaEvent_t handle, bool is_external);

// streams.cpp
HostTasks::Work host_task(const HostWork& work);
void queue_on_host(Call& call, const StreamPointer& stream, HostTasks::Work work);
void run_on_host(Call& call, const StreamPointer& stream, HostTasks::Work work);
cudaError_t query(Call& call, const StreamPointer& stream);

// memory.cpp
/// An address that is free to be mapped.
std::uint64_t reserve_on_device(Call& call, Context& context, Allocation::Kind kind, std::size_t size);
void* allocate_in_stream_order(Call& call, const StreamPointer& stream, const std::shared_ptr<MemoryPool>& pool,
                               std::size_t size);
void free_in_stream_order(Call& call, const StreamPointer& stream, void* pointer);

// memory_pools.cpp
Context& device_at(Call& call, const cudaMemLocation& location);
std::shared_ptr<MemoryPool> find_pool(Call& call, cudaMemPool_t handle);
std::shared_ptr<MemoryPool> current_pool(Call& call, Context& context);
/// At a synchronisation, each gives up what is beyond its threshold.
void trim_pools(Call& call);

}  // namespace gpuvp::guest
