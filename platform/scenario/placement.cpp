#include "platform/scenario/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "base/add_once.h"
#include "platform/scenario/trace_loader.h"

namespace gpuvp::platform {
namespace {

class Placer {
 public:
  explicit Placer(Scenario& scenario)
      : scenario_(scenario), ranks_on_node_(scenario.nodes.size()), tenants_on_gpu_(scenario.gpus.size()) {}

  void place(std::vector<TenantEntry>& entries) {
    TraceLoader traces([this](std::string text) { notice(std::move(text)); });
    for (TenantEntry& entry : entries) {
      if (std::holds_alternative<TraceSpec>(entry.tenant.work)) traces.load(entry);
    }
    check_process_count(entries);  // a trace may have brought ranks
    // Round-robin passes over what other tenants have asked for, so those come first.
    std::vector<std::vector<std::vector<RankSpec>>> places(entries.size());  // by entry and replica
    for (const bool named : {true, false}) {
      for (std::size_t index = 0; index < entries.size(); ++index) {
        const TenantEntry& entry = entries[index];
        if (named != (entry.gpus || !entry.nodes.empty())) continue;
        while (places[index].size() < entry.replicas) places[index].push_back(take_places(entry));
      }
    }
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const TenantEntry& entry = entries[index];
      add_replicas(entry, places[index]);
      if (entry.tenant.start < scenario_.duration.value_or(never)) continue;
      notice(fmt::format("{}.start is not within the duration, so the tenant never runs", entry.setting.name()));
    }
    // A tenant has the same part of each of its GPUs, so the most crowded decides.
    const std::vector<std::uint32_t> gpus = least_crowded_first(numbers(0, scenario_.gpus.size()), tenants_on_gpu_);
    std::vector<std::vector<std::size_t>> tenants_by_gpu(gpus.size());
    for (std::size_t tenant = 0; tenant < scenario_.tenants.size(); ++tenant) {
      for (const std::uint32_t gpu : all_gpus(scenario_.tenants[tenant].ranks)) tenants_by_gpu[gpu].push_back(tenant);
    }
    for (const std::uint32_t gpu : std::views::reverse(gpus)) plan_gpu(gpu, tenants_by_gpu[gpu]);
  }

 private:
  static std::set<std::uint32_t> all_gpus(std::span<const RankSpec> ranks) {
    std::set<std::uint32_t> gpus;
    for (const RankSpec& rank : ranks) gpus.insert(rank.gpus.begin(), rank.gpus.end());
    return gpus;
  }

  void notice(std::string text) { add_once(scenario_.notices, std::move(text)); }

  void add_replicas(const TenantEntry& entry, const std::vector<std::vector<RankSpec>>& places) {
    for (std::uint32_t replica = 0; replica < entry.replicas; ++replica) {
      TenantSpec& tenant = scenario_.tenants.emplace_back(entry.tenant);
      settings_.push_back(&entry.setting);
      if (entry.replicas > 1) tenant.name += fmt::format("-{}", replica);
      tenant.sharing.tenant = tenant.name;
      if (!names_.insert(tenant.name).second) {
        entry.setting.fail_at_key(fmt::format("a tenant and a replica are both \"{}\". Rename one", tenant.name));
      }
      tenant.ranks = places[replica];
      note_unused_keys(entry.setting, tenant);
    }
  }

  static std::vector<std::uint32_t> numbers(std::uint32_t first, std::size_t count) {
    std::vector<std::uint32_t> all(count);
    std::iota(all.begin(), all.end(), first);
    return all;
  }

  static std::vector<std::uint32_t> least_crowded_first(std::vector<std::uint32_t> candidates,
                                                        const std::vector<std::uint32_t>& crowds) {
    std::ranges::stable_sort(candidates, {}, [&](std::uint32_t candidate) { return crowds[candidate]; });
    return candidates;
  }

  /// What the node lacks of that which the tenant names, or nothing.
  std::string lack(const TenantEntry& entry, std::uint32_t node) const {
    for (const std::uint32_t gpu : entry.gpus.value_or(std::vector<std::uint32_t>{})) {
      if (gpu >= scenario_.gpus_of(node).size()) return fmt::format("GPU {}", gpu);
    }
    const std::vector<std::uint32_t>& cores = entry.tenant.affinity;
    return !cores.empty() && cores.back() >= scenario_.nodes[node].cpu.cores ? fmt::format("core {}", cores.back())
                                                                             : "";
  }

  std::vector<std::uint32_t> possible_nodes(const TenantEntry& entry) const {
    for (const std::uint32_t node : entry.nodes) {
      if (!lack(entry, node).empty())
        entry.setting.require("node").fail(fmt::format("node {} has no {}", node, lack(entry, node)));
    }
    if (!entry.nodes.empty()) return entry.nodes;
    std::vector<std::uint32_t> nodes = numbers(0, scenario_.nodes.size());
    std::erase_if(nodes, [&](std::uint32_t node) { return !lack(entry, node).empty(); });
    if (nodes.empty()) entry.setting.fail_at_key("no node has both the GPUs and the cores that it names");
    // Only an MPI job is spread over nodes without a GPU too.
    const auto has_no_gpu = [&](std::uint32_t node) { return scenario_.gpus_of(node).empty(); };
    const bool is_job = entry.ranks > 1 && std::holds_alternative<ProgramSpec>(entry.tenant.work);
    if (!is_job && !std::ranges::all_of(nodes, has_no_gpu)) std::erase_if(nodes, has_no_gpu);
    return nodes;
  }

  /// A node for each rank while they last, then a GPU, and then equal numbers. Neighbouring ranks share a node.
  std::vector<std::uint32_t> nodes_of_ranks(const TenantEntry& entry, std::span<const std::uint32_t> nodes) const {
    std::vector<std::size_t> counts(nodes.size());
    const auto crowding = [&](std::uint32_t place) {
      const std::size_t gpus = entry.gpus ? entry.gpus->size() : scenario_.gpus_of(nodes[place]).size();
      return std::pair(counts[place] >= std::max<std::size_t>(gpus, 1), counts[place]);
    };
    const std::vector<std::uint32_t> places = numbers(0, nodes.size());
    for (std::size_t rank = 0; rank < entry.ranks; ++rank) ++counts[std::ranges::min(places, {}, crowding)];
    std::vector<std::uint32_t> of_ranks;
    for (const std::uint32_t place : places) of_ranks.insert(of_ranks.end(), counts[place], nodes[place]);
    return of_ranks;
  }

  std::vector<RankSpec> take_places(const TenantEntry& entry) {
    std::vector<std::uint32_t> nodes = possible_nodes(entry);
    if (entry.ranks < nodes.size()) {
      nodes = least_crowded_first(nodes, ranks_on_node_);
      nodes.resize(entry.ranks);
      if (entry.nodes.empty()) std::ranges::sort(nodes);
    }
    std::vector<RankSpec> ranks;
    for (const std::uint32_t node : nodes_of_ranks(entry, nodes)) {
      ++ranks_on_node_[node];
      ranks.push_back({node, take_gpus(entry, node, ranks)});
    }
    if (std::holds_alternative<TraceSpec>(entry.tenant.work)) {
      note_gpus_of_trace(entry, ranks);
      note_cores_of_trace(entry, ranks);
    }
    return ranks;
  }

  /// A program's ranks each see all the GPUs that it names. A trace's ranks take them in turn.
  std::vector<std::uint32_t> take_gpus(const TenantEntry& entry, std::uint32_t node,
                                       std::span<const RankSpec> earlier) {
    const auto* spec = std::get_if<TraceSpec>(&entry.tenant.work);
    const Trace* trace = spec != nullptr ? &trace_of(*spec, earlier.size()) : nullptr;
    const std::uint32_t first = scenario_.nodes[node].first_gpu;
    std::vector<std::uint32_t> gpus;
    if (entry.gpus) {
      for (const std::uint32_t gpu : *entry.gpus) gpus.push_back(first + gpu);
    } else {
      gpus = least_crowded_first(numbers(first, scenario_.gpus_of(node).size()), tenants_on_gpu_);
    }
    if (trace != nullptr) {
      // Its ranks wait for each other, so they would rather share a GPU with another tenant.
      std::vector<std::uint32_t> own_ranks(scenario_.gpus.size());
      for (const RankSpec& rank : earlier) {
        for (const std::uint32_t gpu : rank.gpus) ++own_ranks[gpu];
      }
      gpus = least_crowded_first(gpus, own_ranks);
      gpus.resize(std::min(trace->gpus.size(), gpus.size()));
    } else if (!entry.gpus && !gpus.empty()) {
      gpus.resize(1);
    }
    for (const std::uint32_t gpu : gpus) ++tenants_on_gpu_[gpu];
    if (trace != nullptr) cover_trace_gpus(entry.setting, *trace, gpus);
    return gpus;
  }

  void note_gpus_of_trace(const TenantEntry& entry, std::span<const RankSpec> ranks) {
    const std::size_t used = all_gpus(ranks).size();
    if (entry.gpus && entry.gpus->size() > used) {
      notice(fmt::format("{}.gpus names {} GPUs, and the trace uses only {}", entry.setting.name(), entry.gpus->size(),
                         used));
    }
    if (used >= ranks.size()) return;
    notice(fmt::format("the {} ranks of \"{}\" share {} GPU{}. For one each, raise gpu.count or nodes", ranks.size(),
                       entry.tenant.name, used, used == 1 ? "" : "s"));
  }

  void note_cores_of_trace(const TenantEntry& entry, std::span<const RankSpec> ranks) {
    for (const RankSpec& rank : ranks) {
      const std::size_t neighbours = std::ranges::count(ranks, rank.node, &RankSpec::node);
      const std::vector<std::uint32_t>& affinity = entry.tenant.affinity;
      if (neighbours <= (affinity.empty() ? scenario_.nodes[rank.node].cpu.cores : affinity.size())) continue;
      return notice(fmt::format(
          "{} ranks of \"{}\" are on node {} and have fewer cores, which slows them. For one each, {}", neighbours,
          entry.tenant.name, rank.node, affinity.empty() ? "raise cpu.cores" : "widen its affinity"));
    }
  }

  void cover_trace_gpus(const Setting& setting, const Trace& trace, std::vector<std::uint32_t>& gpus) {
    const std::size_t given = gpus.size();
    if (given == 0) setting.fail_at_key("a trace needs a GPU, and this tenant has none. Check gpu.count and gpus");
    if (given == trace.gpus.size()) return;
    notice(fmt::format("the trace of \"{}\" uses {} GPUs, and their work is put on {}", setting.node().key,
                       trace.gpus.size(), given));
    while (gpus.size() < trace.gpus.size()) gpus.push_back(gpus[gpus.size() - given]);
  }

  void note_unused_keys(const Setting& setting, const TenantSpec& tenant) {
    for (const std::string_view key : {"sm_share", "mig", "weight", "priority", "deadline"}) {
      const auto option = setting.find(key);
      // Missed deadlines are counted under every policy.
      if (!option || (key == "deadline" && std::holds_alternative<TraceSpec>(tenant.work))) continue;
      if (key == "priority" && scenario_.nodes[tenant.ranks.front().node].cpu.scheduler.policy == "priority") continue;
      for (const std::uint32_t gpu : all_gpus(tenant.ranks)) {
        const models::SharingOptions& sharing = scenario_.gpus[gpu].sharing;
        if (models::policy_uses(sharing, key)) continue;
        notice(fmt::format("{} is not used by the policy \"{}\"", option->name(), sharing.policy));
      }
    }
  }

  /// Gives a green context or a MIG profile to each tenant of `gpu` that needs one and names none.
  void plan_gpu(std::uint32_t gpu, const std::vector<std::size_t>& tenants) {
    std::vector<models::SharingRequest> requests;
    for (const std::size_t tenant : tenants) requests.push_back(scenario_.tenants[tenant].sharing);
    // They are added one by one, so that a refusal has the place of the first that does not fit.
    const GpuSpec& spec = scenario_.gpus[gpu];
    std::vector<models::SharingRequest> planned;
    for (std::size_t count = 1; count <= tenants.size(); ++count) {
      try {
        planned = models::plan_sharing(spec.description, spec.sharing, {requests.data(), count});
      } catch (const InputError& error) {
        const std::string node = scenario_.nodes.size() > 1 ? fmt::format(" of node {}", spec.node) : "";
        settings_[tenants[count - 1]]->fail_at_key(
            fmt::format("on GPU {}{}: {}", gpu - scenario_.nodes[spec.node].first_gpu, node, error.what()));
      }
    }
    for (std::size_t index = 0; index < tenants.size(); ++index)
      scenario_.tenants[tenants[index]].sharing = planned[index];
  }

  Scenario& scenario_;
  std::vector<std::uint32_t> ranks_on_node_, tenants_on_gpu_;
  std::vector<const Setting*> settings_;  // of each of the scenario's tenants
  std::set<std::string> names_;
};

}  // namespace

void place_tenants(std::vector<TenantEntry> entries, Scenario& scenario) { Placer(scenario).place(entries); }

}  // namespace gpuvp::platform
