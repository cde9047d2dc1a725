#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "models/gpu/abi.h"
#include "platform/guest/cuda/errors.h"

/// Work that has been checked and is ready to queue. A stream takes it once, and a graph's node again and again.
namespace gpuvp::guest {

class Graph;
struct Event;
struct GraphAllocation;

struct KernelWork {
  const void* function = nullptr;
  abi::Launch command;
  std::vector<std::byte> arguments;
};

/// A copy or a fill in which no GPU's memory has a part.
struct HostTransfer {
  std::function<void()> run;
  bool can_be_async = true;
};

using Transfer = std::variant<abi::Copy, abi::Fill, HostTransfer>;

struct CopyWork {
  cudaMemcpy3DParms parameters;
  std::vector<Transfer> transfers;
};

struct FillWork {
  cudaMemsetParams parameters;
  Transfer transfer;
};

struct HostWork {
  cudaHostNodeParams parameters;
};

struct ChildWork {
  std::shared_ptr<Graph> graph;
};

struct NoWork {};

struct WaitWork {
  std::shared_ptr<Event> event;
};

struct RecordWork {
  std::shared_ptr<Event> event;
};

struct AllocationWork {
  std::shared_ptr<GraphAllocation> allocation;
};

struct FreeWork {
  std::shared_ptr<GraphAllocation> allocation;
};

using Work = std::variant<KernelWork, CopyWork, FillWork, HostWork, ChildWork, NoWork, WaitWork, RecordWork,
                          AllocationWork, FreeWork>;

inline bool allocates_or_frees(const Work& work) {
  return std::holds_alternative<AllocationWork>(work) || std::holds_alternative<FreeWork>(work);
}

inline cudaGraphNodeType type_of(const Work& work) {
  constexpr cudaGraphNodeType types[] = {
      cudaGraphNodeTypeKernel,   cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeMemset,    cudaGraphNodeTypeHost,
      cudaGraphNodeTypeGraph,    cudaGraphNodeTypeEmpty,  cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeEventRecord,
      cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree};
  return types[work.index()];
}

}  // namespace gpuvp::guest
