// The rules by which an executable takes new parameters.
#include <set>

#include "platform/guest/cuda/graphs/executable.h"

namespace gpuvp::guest {
namespace {

bool can_replace(const FillWork& old, const FillWork& work) {
  const cudaMemsetParams &before = old.parameters, &after = work.parameters;
  const bool has_the_same_rows =
      before.width == after.width && before.pitch == after.pitch && before.elementSize == after.elementSize;
  return before.height == after.height && (before.height == 1 || has_the_same_rows);
}

std::vector<Node*> last_nodes(const Graph& graph) {
  std::vector<Node*> last;
  for (const auto& node : graph.nodes()) {
    if (node->dependents.empty()) last.push_back(node.get());
  }
  return last;
}

using Pairs = std::vector<std::pair<Node*, Node*>>;  // of a target and its source

/// Pairs the last nodes in their order, and from them the dependencies in theirs, as CUDA does.
cudaGraphExecUpdateResultInfo pair_up(const Graph& target, const Graph& source, Pairs& all) {
  constexpr auto changed = cudaGraphExecUpdateErrorTopologyChanged;
  if (target.nodes().size() != source.nodes().size()) return {changed};
  const std::vector<Node*> targets = last_nodes(target), sources = last_nodes(source);
  if (targets.size() != sources.size()) return {changed, sources.empty() ? nullptr : handle_of(sources.back())};

  Pairs pairs;
  std::map<const Node*, const Node*> source_of;
  std::set<const Node*> paired_sources;
  const auto pair = [&](Node* one, Node* other) {
    const auto [entry, is_new] = source_of.emplace(one, other);
    if (is_new) pairs.emplace_back(one, other);
    return is_new ? paired_sources.insert(other).second : entry->second == other;
  };
  for (std::size_t i = 0; i < targets.size(); ++i) pair(targets[i], sources[i]);

  for (std::size_t next = 0; next < pairs.size(); ++next) {  // NOLINT(modernize-loop-convert): the list grows
    const auto [old, node] = pairs[next];
    if (old->dependencies.size() != node->dependencies.size()) return {changed, handle_of(node)};
    for (std::size_t i = 0; i < node->dependencies.size(); ++i) {
      if (!pair(old->dependencies[i], node->dependencies[i])) {
        return {changed, handle_of(node), handle_of(node->dependencies[i])};
      }
    }
    if (const auto obstacle = obstacle_to_update(*old, *node->context, node->work)) return {obstacle, handle_of(node)};
    if (const auto* child = std::get_if<ChildWork>(&node->work)) {
      const cudaGraphExecUpdateResultInfo inner = pair_up(*old->as<ChildWork>().graph, *child->graph, all);
      if (inner.result != cudaGraphExecUpdateSuccess) return inner;
    } else {
      all.emplace_back(old, node);
    }
  }
  return {};
}

}  // namespace

cudaGraphExecUpdateResult obstacle_to_update(const Node& node, const Context& context, const Work& work) {
  if (node.work.index() != work.index()) return cudaGraphExecUpdateErrorNodeTypeChanged;
  if (const auto* kernel = std::get_if<KernelWork>(&work)) {
    if (node.context != &context) return cudaGraphExecUpdateErrorUnsupportedFunctionChange;
    if (kernel->command.cooperative != std::get<KernelWork>(node.work).command.cooperative) {
      return cudaGraphExecUpdateErrorAttributesChanged;
    }
  }
  if (const auto* fill = std::get_if<FillWork>(&work);
      fill != nullptr && !can_replace(std::get<FillWork>(node.work), *fill)) {
    return cudaGraphExecUpdateErrorParametersChanged;
  }
  return cudaGraphExecUpdateSuccess;
}

cudaGraphExecUpdateResultInfo update(const Graph& target, const Graph& source) {
  Pairs pairs;
  const cudaGraphExecUpdateResultInfo outcome = pair_up(target, source, pairs);
  if (outcome.result != cudaGraphExecUpdateSuccess) return outcome;
  for (const auto& [old, node] : pairs) old->work = node->work;
  return outcome;
}

}  // namespace gpuvp::guest
