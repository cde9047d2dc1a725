#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "platform/guest/cuda/context.h"
#include "platform/guest/cuda/work.h"

namespace gpuvp::guest {

struct Node {
  Graph& graph;
  std::uint64_t id = 0;
  Context* context = nullptr;
  Work work;
  std::uint64_t original = 0;  ///< the id of the node that it is a clone of
  bool enabled = true;
  std::vector<Node*> dependencies, dependents;  ///< in the order in which the edges were added
  std::vector<void*> argument_pointers;         ///< what cudaGraphKernelNodeGetParams last handed out

  template <class Kind>
  Kind& as() {
    return result(std::get_if<Kind>(&work));
  }
};

inline cudaGraphNode_t handle_of(Node* node) { return reinterpret_cast<cudaGraphNode_t>(node); }
inline cudaGraph_t handle_of(Graph* graph) { return reinterpret_cast<cudaGraph_t>(graph); }

/// Knows which graphs and nodes exist, so that a stale handle gives an error.
class GraphHandles {
 public:
  Graph& graph(cudaGraph_t handle) const;
  Node& node(cudaGraphNode_t handle) const;
  /// They must be in `graph`.
  std::vector<Node*> nodes(const Graph& graph, const cudaGraphNode_t* handles, std::size_t count) const;

 private:
  friend class Graph;

  std::set<const void*> graphs_, nodes_;
  std::uint64_t nodes_made_ = 0;
};

class Graph {
 public:
  explicit Graph(GraphHandles& handles);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// In the order in which they were added.
  const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }
  /// Each after its dependencies. Throws if there is a cycle.
  std::vector<Node*> sorted() const;
  /// Its nodes and those of its child graphs.
  std::vector<Node*> all_nodes() const;
  bool has_memory_nodes() const { return has_memory_nodes_; }

  Node& add(Context& context, Work work, std::span<Node* const> dependencies);
  void remove(Node& node);
  static bool is_edge(const Node& from, const Node& to);
  static void connect(Node& from, Node& to);
  static void disconnect(Node& from, Node& to);
  /// With clones of its child graphs.
  std::shared_ptr<Graph> clone() const;

  /// Its latest instance. A graph with memory nodes may have only one at a time.
  std::weak_ptr<const Graph> instance;
  bool is_child = false;

 private:
  GraphHandles& handles_;
  std::vector<std::unique_ptr<Node>> nodes_;
  bool has_memory_nodes_ = false;
};

}  // namespace gpuvp::guest
