#pragma once

// This folder is also installed as source, to be built on a real cluster. So it is C++17, and includes only itself.
#include <array>
#include <exception>

#include "gpuvp/dataflow.h"

namespace gpuvp::dataflow {

using detail::Bytes;
using detail::Item;
using detail::Stage;

struct Sink {
  std::size_t channel = 0;
  std::function<void(std::size_t item, Bytes)> take;
};

/// A graph as the program has built it. A channel has the number of the stage that fills it.
struct Plan {
  Mapping mapping = Mapping::central;
  std::vector<Stage> stages;
  std::vector<Sink> sinks;
};

enum Processor { cpu, gpu };

/// A figure for the cores and one for the GPU.
template <class Value>
using ByProcessor = std::array<Value, 2>;

/// A lane is a thread that does one task at a time: on its core, or through a stream of the GPU.
using Lanes = ByProcessor<int>;

/// How many of a rank's lanes have an implementation of the stage.
inline Lanes lanes_for(const Stage& stage, const Lanes& all) {
  return {stage.cpu ? all[cpu] : 0, stage.gpu ? all[gpu] : 0};
}

/// Where a task runs under the mappings that do not share it out by measurement.
inline Processor usual_processor(const Stage& stage, const Lanes& all) {
  return lanes_for(stage, all)[gpu] > 0 ? gpu : cpu;
}

/// Ends the job.
[[noreturn]] void fail(const std::string& cause);

/// For messages.
inline std::string name_of(const Stage& stage) { return stage.source ? "a source" : "component \"" + stage.name + '"'; }
inline std::string name_of(const Sink& /*sink*/) { return "a sink"; }

/// Calls the program's own code. Messages are under way, so an exception cannot be let out.
template <class Part, class Call>
auto guarded(const Part& part, std::size_t item, Call call) {
  try {
    return call();
  } catch (const std::exception& error) {
    fail(name_of(part) + " failed at item " + std::to_string(item) + ": " + error.what());
  } catch (...) {
    fail(name_of(part) + " failed at item " + std::to_string(item) + ": it threw an exception");
  }
}

/// Its bytes are not cleared.
inline Item allocate_item(std::size_t size, std::size_t room_behind = 0) {
  const std::shared_ptr<std::byte[]> bytes(new std::byte[size + room_behind]);
  return {bytes, {bytes.get(), size}};
}

inline std::vector<Bytes> bytes_of(const std::vector<Item>& items) {
  std::vector<Bytes> all;
  for (const Item& item : items) all.push_back(item.bytes);
  return all;
}

}  // namespace gpuvp::dataflow
