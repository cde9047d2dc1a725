#include "platform/scenario/scenario.h"

#include <algorithm>

#include "platform/scenario/node_reader.h"
#include "platform/scenario/overrides.h"
#include "platform/scenario/placement.h"
#include "platform/scenario/scenario_document.h"
#include "platform/scenario/tenant_reader.h"

namespace gpuvp::platform {
namespace {

using Kind = YamlNode::Kind;

/// Checks every key and value, and fills all of `scenario` but its tenants.
std::vector<TenantEntry> read_keys(const Setting& root, const std::filesystem::path& folder, Scenario& scenario) {
  if (const auto jobs = root.find("jobs"))
    jobs->fail_at_key("only gpuvp run and gpuvp sweep schedule a job log. Name tenants in its place");
  if (const auto seed = root.find("seed")) scenario.seed = seed->any_unsigned();
  if (const auto duration = root.find("duration")) scenario.duration = duration->time(1ns);
  read_nodes(root, folder, scenario);
  const auto tenants = root.find("tenants");
  if (!tenants) root.fail("the scenario has no tenants. Add some, as in tenants: {solver: {program: solver.cu}}");
  return read_tenants(*tenants, folder, scenario);
}

std::vector<TenantEntry> read_keys_and_check_cases(const ScenarioDocument& document, Scenario& scenario) {
  std::vector<TenantEntry> tenants = read_keys(document.root(), document.folder(), scenario);
  document.check_cases([&](const Setting& root) {
    Scenario unused;
    if (!root.find("jobs")) read_keys(root, document.folder(), unused);
  });
  return tenants;
}

}  // namespace

std::span<const GpuSpec> Scenario::gpus_of(std::uint32_t node) const {
  const std::size_t end = node + 1 < nodes.size() ? nodes[node + 1].first_gpu : gpus.size();
  return std::span(gpus).first(end).subspan(nodes[node].first_gpu);
}

std::vector<std::uint32_t> Scenario::local_gpus(const RankSpec& rank) const {
  std::vector<std::uint32_t> numbers = rank.gpus;
  for (std::uint32_t& number : numbers) number -= nodes[rank.node].first_gpu;
  return numbers;
}

bool Scenario::uses_network() const {
  return nodes.size() > 1 || std::ranges::any_of(tenants, [](const TenantSpec& tenant) {
           const auto* trace = std::get_if<TraceSpec>(&tenant.work);
           return tenant.ranks.size() > 1 || (trace != nullptr && trace->job);
         });
}

Scenario read_scenario(const ScenarioDocument& document) {
  Scenario scenario;
  place_tenants(read_keys_and_check_cases(document, scenario), scenario);
  const bool has_peer_link = scenario.network.nvlink && scenario.gpus.size() > 1;
  if (document.root().find("network") && !scenario.uses_network() && !has_peer_link) {
    scenario.notices.emplace_back("network is not used, since there is one node and no tenant has several ranks");
  }
  return scenario;
}

std::vector<std::filesystem::path> check_keys_and_list_programs(const ScenarioDocument& document) {
  Scenario unused;
  std::vector<std::filesystem::path> programs;
  for (const TenantEntry& entry : read_keys_and_check_cases(document, unused)) {
    if (const auto* program = std::get_if<ProgramSpec>(&entry.tenant.work)) programs.push_back(program->path);
  }
  return programs;
}

Scenario read_scenario(const std::filesystem::path& path, std::span<const std::string> overrides) {
  return read_scenario(ScenarioDocument(path, overrides));
}

Scenario program_scenario(const std::filesystem::path& program, std::span<const std::string> args,
                          std::span<const std::string> overrides) {
  YamlNode words{.kind = Kind::list, .key = "tenants.main.args"};
  for (const std::string& word : args) words.children.push_back({.kind = Kind::scalar, .text = word});
  YamlNode document;
  const YamlNode changes[] = {{.kind = Kind::scalar, .text = program, .key = "tenants.main.program"}, words};
  apply_overrides(document, changes);
  return read_scenario(ScenarioDocument(std::move(document), {}, overrides));
}

}  // namespace gpuvp::platform
