#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "platform/scenario/scenario.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {

/// What a scenario's plugins give. No two of a kind have one name, nor has a policy that of a built-in one.
struct UsersModels {
  std::vector<std::shared_ptr<const models::DeviceType>> device_types;
  std::vector<std::shared_ptr<const models::PolicyType>> policy_types;

  /// The policy, built in or not, that `name` stands for.
  models::SharingOptions sharing(const Setting& name) const;
};

/// Loads the scenario's `plugins`.
UsersModels read_plugins(const Setting& root, const std::filesystem::path& folder);

}  // namespace gpuvp::platform
