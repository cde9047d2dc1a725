#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef __CUDACC__
#define GPUVP_HOST_DEVICE __host__ __device__
#else
#define GPUVP_HOST_DEVICE
#endif

struct CUstream_st;

/// Components joined by bounded channels, and mapped to the ranks of an MPI job. Every rank builds the same graph. Then
/// rank 0 runs it, as often as it likes, and the others serve. An error ends the job, with its cause on standard error.
namespace gpuvp::dataflow {

using Stream = CUstream_st*;  ///< a cudaStream_t

/// An item: an array of values. It can be a kernel's argument.
template <class Value>
struct Span {
  Value* data = nullptr;
  std::size_t size = 0;

  GPUVP_HOST_DEVICE Value& operator[](std::size_t index) const { return data[index]; }
  GPUVP_HOST_DEVICE Value* begin() const { return data; }
  GPUVP_HOST_DEVICE Value* end() const { return data + size; }
};

enum class Mapping {
  fixed,      ///< "static": a component's items go round its ranks in turn
  central,    ///< "central": rank 0 gives a task to each core or GPU that falls idle
  two_level,  ///< "two-level": ranks pull tasks by their measured capacity, and share them between cores and GPU
};

/// By one of the three names above.
Mapping mapping_named(const std::string& name);

/// A channel holds an item from when work on it starts until all its readers are done with it.
inline constexpr std::size_t default_capacity = 64;

template <class Signature>
struct Component;

/// Makes item number n of its own channel from item n of each input. That is a task. Tasks run on several threads at
/// once, and may run twice, so they must have no effect but their output, which starts as zeros.
template <class Output, class... Inputs>
struct Component<Output(Inputs...)> {
  std::string name;
  /// How many values the output has. Called on rank 0.
  std::function<std::size_t(std::size_t item, Span<const Inputs>...)> output_size;
  /// One of these two may be empty.
  std::function<void(std::size_t item, Span<const Inputs>..., Span<Output>)> cpu;
  /// Gets spans in GPU memory, and launches its kernels on the stream. It need not wait for them.
  std::function<void(std::size_t item, Span<const Inputs>..., Span<Output>, Stream)> gpu;
  std::size_t capacity = default_capacity;  ///< of its channel, in items
  std::vector<int> ranks;                   ///< where it may run; empty for anywhere
};

/// What happened in one run.
struct Report {
  struct Rank {
    std::size_t cpu_tasks = 0, gpu_tasks = 0;
    std::size_t lost_tasks = 0;  ///< which others ran again
    bool has_failed = false;
  };

  double seconds = 0;
  std::vector<Rank> ranks;

  /// A few lines, for people.
  std::string text() const;
};

class Graph;

template <class Value>
class Channel {
  static_assert(std::is_trivially_copyable_v<Value>, "values travel between nodes as their bytes");
  static_assert(alignof(Value) <= alignof(std::max_align_t), "items are aligned as malloc aligns");

  friend class Graph;
  Channel(const Graph* graph, std::size_t number) : graph_(graph), number_(number) {}

  const Graph* graph_;
  std::size_t number_;
};

/// The graph without its types. Not for programs.
namespace detail {

using Bytes = Span<std::byte>;

struct Item {
  std::shared_ptr<void> owner;
  Bytes bytes;
};

/// A source or a component, with the channel that it fills.
struct Stage {
  std::string name;
  std::size_t capacity = 0;
  std::vector<int> ranks;
  std::vector<std::size_t> inputs;
  std::function<Item(std::size_t item)> source;
  std::function<std::size_t(std::size_t item, const Bytes* inputs)> output_size;
  std::size_t value_bytes = 0;
  std::function<void(std::size_t item, const Bytes* inputs, Bytes output)> cpu;
  std::function<void(std::size_t item, const Bytes* inputs, Bytes output, Stream)> gpu;
};

template <class Value>
Span<Value> as(Bytes bytes) {
  return {reinterpret_cast<Value*>(bytes.data), bytes.size / sizeof(Value)};
}

template <class Output, class... Inputs, std::size_t... index>
void bind(Stage& stage, const Component<Output(Inputs...)>& component, std::index_sequence<index...>) {
  if (component.output_size) {
    stage.output_size = [size = component.output_size](std::size_t item, const Bytes* inputs) {
      static_cast<void>(inputs);  // there may be none
      return size(item, as<const Inputs>(inputs[index])...);
    };
  }
  if (component.cpu) {
    stage.cpu = [cpu = component.cpu](std::size_t item, const Bytes* inputs, Bytes output) {
      static_cast<void>(inputs);
      cpu(item, as<const Inputs>(inputs[index])..., as<Output>(output));
    };
  }
  if (component.gpu) {
    stage.gpu = [gpu = component.gpu](std::size_t item, const Bytes* inputs, Bytes output, Stream stream) {
      static_cast<void>(inputs);
      gpu(item, as<const Inputs>(inputs[index])..., as<Output>(output), stream);
    };
  }
}

}  // namespace detail

class Graph {
 public:
  /// Starts MPI unless the program has, and sets MPI_ERRORS_RETURN on MPI_COMM_WORLD, so that the job outlives a node.
  explicit Graph(Mapping mapping);
  /// On rank 0, lets the others return from `serve`.
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  int rank() const;
  /// Whether this rank has a GPU. Tasks use the device that is current when it first runs or serves.
  bool has_gpu() const;

  /// `make` returns a std::vector of values. Rank 0 calls it once for each item, in order, when the channel has room.
  template <class Make, class Value = typename std::invoke_result_t<Make, std::size_t>::value_type>
  Channel<Value> source(Make make, std::size_t capacity = default_capacity) {
    detail::Stage stage;
    stage.capacity = capacity;
    stage.value_bytes = sizeof(Value);
    stage.source = [make = std::move(make)](std::size_t item) mutable {
      const auto values = std::make_shared<std::vector<Value>>(make(item));
      return detail::Item{values, {reinterpret_cast<std::byte*>(values->data()), values->size() * sizeof(Value)}};
    };
    return {this, add_stage(std::move(stage))};
  }

  /// Any number of components and sinks may read one channel, and each gets every item.
  template <class Output, class... Inputs>
  Channel<Output> add(const Component<Output(Inputs...)>& component, Channel<Inputs>... inputs) {
    detail::Stage stage;
    stage.name = component.name;
    stage.capacity = component.capacity;
    stage.ranks = component.ranks;
    stage.inputs = {own(inputs.graph_, inputs.number_)...};
    stage.value_bytes = sizeof(Output);
    detail::bind(stage, component, std::index_sequence_for<Inputs...>());
    return {this, add_stage(std::move(stage))};
  }

  /// Rank 0 calls `take(item, Span<const Value>)` once for each item, in order. Every sink has had an item, in the
  /// order in which they were added, before any has the next. So sums come out the same under every mapping.
  template <class Value, class Take>
  void sink(Channel<Value> channel, Take take) {
    add_sink(own(channel.graph_, channel.number_),
             [take = std::move(take)](std::size_t item, detail::Bytes bytes) mutable {
               take(item, detail::as<const Value>(bytes));
             });
  }

  /// For rank 0: passes items 0 to `items - 1` through the graph. Threads, buffers and measurements stay for the next.
  Report run(std::size_t items);
  /// For the other ranks: does tasks until rank 0's graph is destroyed.
  void serve();

 private:
  std::size_t own(const Graph* graph, std::size_t channel) const;
  std::size_t add_stage(detail::Stage stage);
  void add_sink(std::size_t channel, std::function<void(std::size_t, detail::Bytes)> take);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpuvp::dataflow
