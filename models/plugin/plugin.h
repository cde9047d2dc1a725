#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/units.h"
#include "models/gpu/sharing/policy.h"
#include "models/plugin/release.h"

namespace gpuvp::models {

struct Device;

/// A kind of TLM target that a scenario's `devices` can name. `device_type`, in device.h, makes one of a module.
struct DeviceType {
  std::string name;
  Bytes size;  ///< of its registers, which it sees at addresses from 0
  bool interrupts = false;
  std::function<Device(const char* module_name)> make;
};

/// What one shared library gives to the scenarios that load it.
struct Plugin {
  void add(DeviceType type) { device_types.push_back(std::move(type)); }
  void add(const PolicyType& type) { policy_types.push_back(type); }

  std::vector<DeviceType> device_types;
  std::vector<PolicyType> policy_types;
};

/// An ELF note, so that gpuvp can learn a library's release without running any of it. Its layout never changes.
struct ReleaseNote {
  std::uint32_t owner_size = sizeof "gpuvp";
  std::uint32_t release_size = sizeof release;
  std::uint32_t type = 1;
  char owner[8] = "gpuvp";
  char release[32] = GPUVP_RELEASE;
};

}  // namespace gpuvp::models

/// Starts the one function of a plugin that gpuvp calls. It belongs outside any namespace:
///
///     GPUVP_PLUGIN(plugin) { plugin.add(PolicyType{"fewest-kernels", {}, make_policy<FewestKernels>}); }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a parameter's name
#define GPUVP_PLUGIN(plugin)                                                                                      \
  [[gnu::used, gnu::section(".note.gpuvp"), gnu::aligned(4)]] constexpr gpuvp::models::ReleaseNote gpuvp_release; \
  extern "C" [[gnu::visibility("default")]] void gpuvp_fill_plugin(gpuvp::models::Plugin& plugin)
// NOLINTEND(bugprone-macro-parentheses)
