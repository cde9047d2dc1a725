#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "platform/guest/cuda/graphs/graph.h"
#include "platform/guest/cuda/graphs/schedule.h"

namespace gpuvp::guest {

class Call;

/// An instantiated graph. A launch queues its nodes on the launching stream, and its branches on side streams of that.
class Executable {
 public:
  Executable(Graph& original, unsigned long long flags);

  unsigned long long flags() const { return flags_; }
  const Graph& graph() const { return *graph_; }
  /// The twin of a node of the graph that it was made from.
  Node& twin_of(const Node& original) const;

  void launch(Call& call, const std::shared_ptr<Stream>& stream);

 private:
  void queue_steps(Call& call, const std::shared_ptr<Stream>& stream) const;

  std::shared_ptr<Graph> graph_;
  unsigned long long flags_;
  Schedule schedule_;
  std::map<std::uint64_t, Node*> twins_;  // by the original's id
  std::optional<Mark> last_launch_;
};

/// Why a node of an executable cannot take `work` for its own, or cudaGraphExecUpdateSuccess.
cudaGraphExecUpdateResult obstacle_to_update(const Node& node, const Context& context, const Work& work);
/// Gives an executable's graph the parameters of `source`, which has the same shape. It changes all or nothing.
cudaGraphExecUpdateResultInfo update(const Graph& target, const Graph& source);

}  // namespace gpuvp::guest
