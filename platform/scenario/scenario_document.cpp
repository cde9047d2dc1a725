#include "platform/scenario/scenario_document.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/choices.h"
#include "platform/scenario/overrides.h"

namespace gpuvp::platform {
namespace {

using Kind = YamlNode::Kind;

constexpr std::string_view top_keys[] = {"tenants", "version", "seed", "duration", "cpu",     "gpu",   "cases",
                                         "nodes",   "network", "jobs", "plugins",  "devices", "events"};
constexpr std::size_t most_cases = 256;

void check_top_level(const Setting& root) {
  check_version(root);
  root.allow_keys(top_keys);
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
  apply_overrides(document, of_cases);
  apply_overrides(document, of_options);

  const Setting root(document);
  check_top_level(root);
  if (const auto cases = root.find("cases")) cases->fail("cases cannot be changed. Pick one with --set case=NAME");
  if (root.find("jobs") && root.find("tenants")) {
    root.fail("a scenario has tenants or jobs, not both. Keep one");
  }
  return document;
}

}  // namespace

ScenarioDocument::ScenarioDocument(YamlNode written, std::filesystem::path folder,
                                   std::span<const std::string> overrides)
    : written_(std::move(written)), folder_(std::move(folder)) {
  check_top_level(Setting(written_));
  cases_ = take_cases(written_);
  std::vector<YamlNode> of_cases;
  for (const std::string& option : overrides) {
    YamlNode change = parse_override(option);
    if (change.key == "case") {
      std::ranges::copy(case_named(Setting(change), cases_).children, std::back_inserter(of_cases));
    } else {
      of_options_.push_back(std::move(change));
    }
  }
  chosen_ = overridden(written_, of_cases, of_options_);
}

std::vector<std::string> ScenarioDocument::case_names() const {
  std::vector<std::string> names;
  for (const YamlNode& known : cases_) names.push_back(known.key);
  return names;
}

void ScenarioDocument::check_cases(const std::function<void(const Setting& root)>& check) const {
  const auto is_sound_as_written = [&](const YamlNode& other) {
    try {
      check(Setting(overridden(written_, other.children, {})));
      return true;
    } catch (const InputError&) {
      return false;
    }
  };
  for (const YamlNode& other : cases_) {
    try {
      check(Setting(overridden(written_, other.children, of_options_)));
    } catch (const InputError&) {
      // The file may need the options to be whole, but they need suit only the case that is chosen.
      if (!is_sound_as_written(other)) throw;
    }
  }
}

}  // namespace gpuvp::platform
