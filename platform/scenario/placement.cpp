#include "platform/scenario/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "platform/traces/trace.h"

namespace gpuvp::platform {
namespace {

class Placer {
 public:
  explicit Placer(Scenario& scenario) : scenario_(scenario), tenants_on_gpu_(scenario.gpus.size()) {}

  void place(std::vector<TenantEntry>& entries) {
    for (TenantEntry& entry : entries) {
      if (auto* spec = std::get_if<TraceSpec>(&entry.tenant.work)) load_trace(entry, *spec);
      for (const std::uint32_t gpu : distinct(entry.tenant.gpus)) tenants_on_gpu_[gpu] += entry.replicas;
    }
    for (const TenantEntry& entry : entries) {
      add_replicas(entry);
      if (entry.tenant.start < scenario_.duration.value_or(never)) continue;
      notice(fmt::format("{}.start is not within the duration, so the tenant never runs", entry.setting.name()));
    }
    // A tenant has the same part of each of its GPUs, so the most crowded decides.
    const std::vector<std::uint32_t> gpus = least_crowded_first();
    for (const std::uint32_t gpu : std::views::reverse(gpus)) plan_gpu(gpu);
  }

 private:
  static std::set<std::uint32_t> distinct(const std::vector<std::uint32_t>& gpus) { return {gpus.begin(), gpus.end()}; }

  void notice(std::string text) {
    if (std::ranges::count(scenario_.notices, text) == 0) scenario_.notices.push_back(std::move(text));
  }

  void load_trace(TenantEntry& entry, TraceSpec& spec) {
    const Setting setting = entry.setting.require("trace");
    std::shared_ptr<const Trace>& trace = traces_[spec.path];
    if (!trace) trace = setting.with_place([&] { return std::make_shared<const Trace>(read_trace(spec.path)); });
    spec.trace = trace;
    for (const std::string& text : trace->notices) notice(fmt::format("{}: {}", spec.path.filename().string(), text));

    TenantSpec& tenant = entry.tenant;
    std::optional<Bytes>& memory = tenant.sharing.gpu_memory;
    if (!memory) memory = trace->gpu_memory;
    if (!memory) {
      notice(fmt::format("the GPU memory footprint of \"{}\" is unknown, so it is taken to fit. Set {}.gpu_memory",
                         tenant.name, entry.setting.name()));
    } else if (tenant.gpu_memory_limit && *memory > *tenant.gpu_memory_limit) {
      entry.setting.require("gpu_memory_limit")
          .fail(fmt::format("the tenant's gpu_memory of {} does not fit. Raise the limit", to_text(*memory)));
    }
    if (tenant.gpus.size() > trace->gpus.size()) {
      notice(fmt::format("{}.gpus names {} GPUs, and the trace uses only {}", entry.setting.name(), tenant.gpus.size(),
                         trace->gpus.size()));
      tenant.gpus.resize(trace->gpus.size());
    }
  }

  void add_replicas(const TenantEntry& entry) {
    const auto* spec = std::get_if<TraceSpec>(&entry.tenant.work);
    for (std::uint32_t replica = 0; replica < entry.replicas; ++replica) {
      TenantSpec& tenant = scenario_.tenants.emplace_back(entry.tenant);
      settings_.push_back(&entry.setting);
      if (entry.replicas > 1) tenant.name += fmt::format("-{}", replica);
      tenant.sharing.tenant = tenant.name;
      if (!names_.insert(tenant.name).second) {
        entry.setting.fail_at_key(fmt::format("a tenant and a replica are both \"{}\". Rename one", tenant.name));
      }
      if (!entry.setting.find("gpus")) tenant.gpus = take_gpus(spec != nullptr ? spec->trace->gpus.size() : 1);
      if (spec != nullptr) cover_trace_gpus(entry.setting, *spec->trace, tenant.gpus);
      note_unused_keys(entry.setting, tenant);
    }
  }

  std::vector<std::uint32_t> least_crowded_first() const {
    std::vector<std::uint32_t> gpus(scenario_.gpus.size());
    std::iota(gpus.begin(), gpus.end(), 0);
    std::ranges::stable_sort(gpus, {}, [&](std::uint32_t gpu) { return tenants_on_gpu_[gpu]; });
    return gpus;
  }

  /// Round-robin, but it passes over the GPUs that other tenants have asked for.
  std::vector<std::uint32_t> take_gpus(std::size_t count) {
    std::vector<std::uint32_t> gpus = least_crowded_first();
    gpus.resize(std::min(count, gpus.size()));
    for (const std::uint32_t gpu : gpus) ++tenants_on_gpu_[gpu];
    return gpus;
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
      if (key == "priority" && scenario_.cpu.scheduler.policy == "priority") continue;
      for (const std::uint32_t gpu : tenant.gpus) {
        const models::SharingOptions& sharing = scenario_.gpus[gpu].sharing;
        if (models::policy_uses(sharing, key)) continue;
        notice(fmt::format("{} is not used by the policy \"{}\"", option->name(), sharing.policy));
      }
    }
  }

  /// Gives a green context or a MIG profile to each tenant of `gpu` that needs one and names none.
  void plan_gpu(std::uint32_t gpu) {
    std::vector<std::size_t> tenants;
    std::vector<models::SharingRequest> requests;
    for (std::size_t tenant = 0; tenant < scenario_.tenants.size(); ++tenant) {
      if (std::ranges::count(scenario_.tenants[tenant].gpus, gpu) == 0) continue;
      tenants.push_back(tenant);
      requests.push_back(scenario_.tenants[tenant].sharing);
    }
    // They are added one by one, so that a refusal has the place of the first that does not fit.
    const GpuSpec& spec = scenario_.gpus[gpu];
    std::vector<models::SharingRequest> planned;
    for (std::size_t count = 1; count <= tenants.size(); ++count) {
      try {
        planned = models::plan_sharing(spec.description, spec.sharing, {requests.data(), count});
      } catch (const InputError& error) {
        settings_[tenants[count - 1]]->fail_at_key(fmt::format("on GPU {}: {}", gpu, error.what()));
      }
    }
    for (std::size_t index = 0; index < tenants.size(); ++index)
      scenario_.tenants[tenants[index]].sharing = planned[index];
  }

  Scenario& scenario_;
  std::vector<std::uint32_t> tenants_on_gpu_;
  std::vector<const Setting*> settings_;  // of each of the scenario's tenants
  std::set<std::string> names_;
  std::map<std::filesystem::path, std::shared_ptr<const Trace>> traces_;
};

}  // namespace

void place_tenants(std::vector<TenantEntry> entries, Scenario& scenario) { Placer(scenario).place(entries); }

}  // namespace gpuvp::platform
