#include "platform/cluster/model/capacity.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/shown_text.h"

namespace gpuvp::platform::cluster {
namespace {

std::string cpus_text(std::uint32_t milli_cpus) {
  return fmt::format("{} CPU{}", static_cast<double>(milli_cpus) / whole, milli_cpus == whole ? "" : "s");
}

/// What it asks of a GPU besides a share: "of type a100 or h100", "with the MIG profile 1g.10gb". May be empty.
std::string gpu_conditions(const JobLog& log, const Request& request) {
  std::string text;
  if (request.gpu_types != none) {
    for (const std::string& type : log.gpu_type_lists[request.gpu_types]) {
      text += (text.empty() ? " of type " : " or ") + type;
    }
  }
  if (request.mig != none) text += " with the MIG profile " + log.mig_profiles[request.mig];
  return text;
}

std::string no_node_for(const Request& request, std::string_view conditions, std::string_view failures) {
  if (request.gpus == 0) return fmt::format("it needs a node, and there is none{}", failures);
  const std::string_view advice = request.mig != none ? ". The profiles are those of gpu.model" : "";
  return fmt::format("it needs a GPU{}, and no node has one{}{}", conditions, failures, advice);
}

}  // namespace

void Capacity::include(std::uint32_t node, bool is_included) {
  if (idle_[node].is_up == is_included) return;
  idle_.set_up(node, is_included);
  ++version_;
}

bool Capacity::holds(const Shape& shape) {
  Verdict& verdict = verdicts_[shape.index];
  if (verdict.version != version_) verdict = {version_, idle_.fits(shape)};
  return verdict.holds;
}

void Capacity::refuse(const Shape& shape, JobOutcome& job, std::vector<std::string>& reasons) {
  holds(shape);
  Verdict& verdict = verdicts_[shape.index];
  if (verdict.reason == none) {
    const auto [reason, is_new] = reasons_.try_emplace(why_not(shape), reasons.size());
    if (is_new) reasons.push_back(reason->first);
    verdict.reason = reason->second;
  }
  job.status = JobStatus::never_fits;
  job.reason = verdict.reason;
}

std::string Capacity::why_not(const Shape& shape) const {
  const Request& request = shape.request;
  const std::string conditions = gpu_conditions(study_.log, request);
  bool some_are_down = false;
  bool has_node = false;  // with GPUs that will do, if it needs any
  Node most{.memory = {}};
  for (std::uint32_t index = 0; index < idle_.size(); ++index) {
    const NodeState& node = idle_[index];
    some_are_down = some_are_down || !node.is_up;
    if (!node.is_up || (request.gpus > 0 && (node.gpus.empty() || shape.needs[node.gpu_type].share == 0))) continue;
    has_node = true;
    most.gpus = std::max(most.gpus, static_cast<std::uint32_t>(node.gpus.size()));
    if (node.gpus.size() < request.gpus) continue;
    most.milli_cpus = std::max(most.milli_cpus, node.milli_cpus);
    if (node.milli_cpus >= request.milli_cpus) most.memory = std::max(most.memory, node.memory);
  }

  const std::string_view failures = some_are_down ? " (not counting nodes that have failed)" : "";
  if (!has_node) return no_node_for(request, conditions, failures);
  const auto too_much = [&](const std::string& wanted, std::string_view which, const std::string& offered) {
    return fmt::format("it needs {} on one node, and the most that a node{} has is {}{}", wanted, which, offered,
                       failures);
  };
  if (request.gpus > most.gpus) {
    return too_much(counted(request.gpus, "GPU", "GPUs") + conditions, "", std::to_string(most.gpus));
  }
  if (request.milli_cpus > most.milli_cpus) {
    return too_much(cpus_text(request.milli_cpus), request.gpus > 0 ? " with its GPUs" : "",
                    cpus_text(most.milli_cpus));
  }
  if (request.memory > most.memory) {
    return too_much(to_text(request.memory) + " of memory",
                    request.gpus > 0 ? " with its GPUs and CPUs" : " with its CPUs", to_text(most.memory));
  }
  const std::uint32_t room = idle_.parts_that_fit(shape);
  if (!request.parts_share_nodes) {
    return fmt::format("it needs {} nodes at once, and only {} can hold an equal part of it{}", request.parts, room,
                       failures);
  }
  const std::string part =
      request.gpus > 0 ? counted(request.gpus, "GPU", "GPUs") + conditions : cpus_text(request.milli_cpus);
  return fmt::format("it needs {} times {} at once, and all nodes together have room for {}{}", request.parts, part,
                     room, failures);
}

}  // namespace gpuvp::platform::cluster
