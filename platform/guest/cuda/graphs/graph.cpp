#include "platform/guest/cuda/graphs/graph.h"

#include <algorithm>
#include <map>

namespace gpuvp::guest {

Graph& GraphHandles::graph(cudaGraph_t handle) const {
  require(graphs_.contains(handle));
  return *reinterpret_cast<Graph*>(handle);
}

Node& GraphHandles::node(cudaGraphNode_t handle) const {
  require(nodes_.contains(handle));
  return *reinterpret_cast<Node*>(handle);
}

std::vector<Node*> GraphHandles::nodes(const Graph& graph, const cudaGraphNode_t* handles, std::size_t count) const {
  require(handles != nullptr || count == 0);
  std::vector<Node*> found;
  for (cudaGraphNode_t handle : std::span(handles, count)) require(&found.emplace_back(&node(handle))->graph == &graph);
  return found;
}

Graph::Graph(GraphHandles& handles) : handles_(handles) { handles_.graphs_.insert(this); }

Graph::~Graph() {
  for (const auto& node : nodes_) handles_.nodes_.erase(node.get());
  handles_.graphs_.erase(this);
}

std::vector<Node*> Graph::sorted() const {
  // Of the nodes that are ready the oldest goes first, so a captured graph keeps the order of the calls.
  std::map<std::uint64_t, Node*> ready;
  std::map<const Node*, std::size_t> met;
  for (const auto& node : nodes_) {
    if (node->dependencies.empty()) ready[node->id] = node.get();
  }
  std::vector<Node*> order;
  while (!ready.empty()) {
    for (Node* next : order.emplace_back(ready.extract(ready.begin()).mapped())->dependents) {
      if (++met[next] == next->dependencies.size()) ready[next->id] = next;
    }
  }
  require(order.size() == nodes_.size());
  return order;
}

std::vector<Node*> Graph::all_nodes() const {
  std::vector<Node*> all;
  for (const auto& node : nodes_) {
    all.push_back(node.get());
    if (const auto* child = std::get_if<ChildWork>(&node->work)) {
      for (Node* inner : child->graph->all_nodes()) all.push_back(inner);
    }
  }
  return all;
}

Node& Graph::add(Context& context, Work work, std::span<Node* const> dependencies) {
  require(std::set(dependencies.begin(), dependencies.end()).size() == dependencies.size());
  if (allocates_or_frees(work)) has_memory_nodes_ = true;
  if (const auto* child = std::get_if<ChildWork>(&work)) child->graph->is_child = true;
  Node& node = *nodes_.emplace_back(new Node{*this, ++handles_.nodes_made_, &context, std::move(work)});
  handles_.nodes_.insert(&node);
  for (Node* dependency : dependencies) connect(*dependency, node);
  return node;
}

void Graph::remove(Node& node) {
  while (!node.dependencies.empty()) disconnect(*node.dependencies.back(), node);
  while (!node.dependents.empty()) disconnect(node, *node.dependents.back());
  handles_.nodes_.erase(&node);
  nodes_.erase(std::ranges::find(nodes_, &node, &std::unique_ptr<Node>::get));
}

bool Graph::is_edge(const Node& from, const Node& to) { return std::ranges::count(to.dependencies, &from) > 0; }

void Graph::connect(Node& from, Node& to) {
  from.dependents.push_back(&to);
  to.dependencies.push_back(&from);
}

void Graph::disconnect(Node& from, Node& to) {
  std::erase(from.dependents, &to);
  std::erase(to.dependencies, &from);
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>(handles_);
  std::map<const Node*, Node*> twins;
  for (const auto& node : nodes_) {
    const auto* child = std::get_if<ChildWork>(&node->work);
    Node& twin = copy->add(*node->context, child != nullptr ? ChildWork{child->graph->clone()} : node->work, {});
    twin.original = node->id;
    twins[node.get()] = &twin;
  }
  for (const auto& node : nodes_) {
    for (const Node* dependency : node->dependencies) connect(*twins[dependency], *twins[node.get()]);
  }
  return copy;
}

}  // namespace gpuvp::guest
