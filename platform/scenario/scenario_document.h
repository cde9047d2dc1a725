#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "platform/scenario/setting.h"

namespace gpuvp::platform {

struct Scenario;

/// A scenario's YAML, with its chosen cases and its overrides applied. Its version and its top-level keys are checked.
class ScenarioDocument {
 public:
  /// `overrides` are the KEY=VALUE of each --set, in order. Throws an InputError that starts with the place.
  ScenarioDocument(const std::filesystem::path& path, std::span<const std::string> overrides)
      : ScenarioDocument(read_yaml(path), path.parent_path(), overrides) {}
  ScenarioDocument(YamlNode written, std::filesystem::path folder, std::span<const std::string> overrides);

  Setting root() const { return Setting(chosen_, &named_files_); }
  /// Where its relative paths start.
  const std::filesystem::path& folder() const { return folder_; }
  /// Whether it schedules a job log, in place of simulating tenants.
  bool has_jobs() const { return root().find("jobs").has_value(); }
  std::vector<std::string> case_names() const;
  /// Those that the keys read so far have named.
  const std::vector<std::filesystem::path>& named_files() const { return named_files_; }

  /// Gives `check` the root that each case would make. A slip in one should show now, and not an hour into a sweep.
  void check_cases(const std::function<void(const Setting& root)>& check) const;

 private:
  YamlNode written_;
  std::filesystem::path folder_;
  std::vector<YamlNode> cases_;
  std::vector<YamlNode> of_options_;
  YamlNode chosen_;
  mutable std::vector<std::filesystem::path> named_files_;
};

/// Of a document that has tenants.
Scenario read_scenario(const ScenarioDocument& document);
/// The quick part of that: it reads no trace, and places no tenant.
std::vector<std::filesystem::path> check_keys_and_list_programs(const ScenarioDocument& document);

}  // namespace gpuvp::platform
