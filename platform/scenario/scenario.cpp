#include "platform/scenario/scenario.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/choices.h"
#include "platform/scenario/node_reader.h"
#include "platform/scenario/overrides.h"
#include "platform/scenario/placement.h"
#include "platform/scenario/setting.h"
#include "platform/scenario/tenant_reader.h"

namespace gpuvp::platform {
namespace {

using Kind = YamlNode::Kind;

constexpr std::string_view top_keys[] = {"tenants", "version", "seed", "duration", "cpu",     "gpu",   "cases",
                                         "nodes",   "network", "jobs", "plugins",  "devices", "events"};
constexpr std::size_t most_cases = 256;

void refuse_later_work(const Setting& root) {
  if (const auto jobs = root.find("jobs")) jobs->fail_as_unreleased("job logs", "Name tenants in their place");
}

/// Checks every key and value, and fills all of `scenario` but its tenants.
std::vector<TenantEntry> read_keys(const YamlNode& document, const std::filesystem::path& folder, Scenario& scenario) {
  const Setting root(document);
  check_version(root);
  root.allow_keys(top_keys);
  refuse_later_work(root);
  if (const auto cases = root.find("cases")) cases->fail("cases cannot be changed. Pick one with --set case=NAME");
  if (const auto seed = root.find("seed")) scenario.seed = seed->any_unsigned();
  if (const auto duration = root.find("duration")) scenario.duration = duration->time(1ns);
  read_nodes(root, folder, scenario);
  const auto tenants = root.find("tenants");
  if (!tenants) root.fail("the scenario has no tenants. Add some, as in tenants: {solver: {program: solver.cu}}");
  return read_tenants(*tenants, folder, scenario);
}

/// Takes the cases out of `document`. Each is a map of overrides.
std::vector<YamlNode> take_cases(YamlNode& document) {
  std::vector<YamlNode> cases;
  if (const auto setting = Setting(document).find("cases")) {
    for (const Setting& member : setting->members()) {
      if (member.node().kind == Kind::scalar || member.is_list())
        member.fail("expected overrides, as in {gpu.count: 2}");
      cases.push_back(member.node());
    }
    if (cases.size() > most_cases) setting->fail(fmt::format("there may be at most {} cases", most_cases));
  }
  std::erase_if(document.children, [](const YamlNode& member) { return member.key == "cases"; });
  return cases;
}

const YamlNode& case_named(const Setting& name, const std::vector<YamlNode>& cases) {
  const auto found = std::ranges::find(cases, name.text(), &YamlNode::key);
  if (found != cases.end()) return *found;
  std::vector<std::string_view> names;
  for (const YamlNode& known : cases) names.push_back(known.key);
  name.fail(unknown_choice("case", name.text(), names) + (names.empty() ? ". The scenario has no cases" : ""));
}

YamlNode overridden(YamlNode document, std::span<const YamlNode> of_cases, std::span<const YamlNode> of_options) {
  for (const YamlNode& change : of_cases) apply_override(document, change);
  for (const YamlNode& change : of_options) apply_override(document, change);
  return document;
}

Scenario scenario_in(YamlNode document, const std::filesystem::path& folder, std::span<const std::string> overrides) {
  check_version(Setting(document));
  Setting(document).allow_keys(top_keys);
  const std::vector<YamlNode> cases = take_cases(document);
  std::vector<YamlNode> of_cases;
  std::vector<YamlNode> of_options;
  for (const std::string& option : overrides) {
    YamlNode change = parse_override(option);
    if (change.key == "case") {
      std::ranges::copy(case_named(Setting(change), cases).children, std::back_inserter(of_cases));
    } else {
      of_options.push_back(std::move(change));
    }
  }

  Scenario scenario;
  const YamlNode chosen = overridden(document, of_cases, of_options);
  std::vector<TenantEntry> tenants = read_keys(chosen, folder, scenario);
  // A slip in another case should show now, and not an hour into a sweep.
  for (const YamlNode& other : cases) {
    Scenario unused;
    read_keys(overridden(document, other.children, of_options), folder, unused);
  }
  place_tenants(std::move(tenants), scenario);
  if (Setting(chosen).find("network") && !scenario.uses_network()) {
    scenario.notices.emplace_back("network is not used, since there is one node and no tenant has several ranks");
  }
  return scenario;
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
  return nodes.size() > 1 ||
         std::ranges::any_of(tenants, [](const TenantSpec& tenant) { return tenant.ranks.size() > 1; });
}

Scenario read_scenario(const std::filesystem::path& path, std::span<const std::string> overrides) {
  return scenario_in(read_yaml(path), path.parent_path(), overrides);
}

Scenario program_scenario(const std::filesystem::path& program, std::span<const std::string> args,
                          std::span<const std::string> overrides) {
  YamlNode words{.kind = Kind::list, .key = "tenants.main.args"};
  for (const std::string& word : args) words.children.push_back({.kind = Kind::scalar, .text = word});
  YamlNode document;
  apply_override(document, {.kind = Kind::scalar, .text = program, .key = "tenants.main.program"});
  apply_override(document, words);
  return scenario_in(std::move(document), {}, overrides);
}

}  // namespace gpuvp::platform
