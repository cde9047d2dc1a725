#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::platform {

struct DebugOptions {
  std::optional<std::uint16_t> gdb_port;
  std::string gdb_tenant;
  bool emits_waveforms = false;
  bool emits_bus_log = false;
  bool emits_profile = false;
};

inline constexpr std::string_view waveforms_file = "waveforms.vcd";
inline constexpr std::string_view bus_log_file = "bus.csv";
inline constexpr std::string_view profile_table_file = "profile.txt";
inline constexpr std::string_view profile_json_file = "profile.json";

/// What the options add to the results folder.
inline std::vector<std::string> emitted_files(const DebugOptions& options) {
  std::vector<std::string> names;
  if (options.emits_waveforms) names.emplace_back(waveforms_file);
  if (options.emits_bus_log) names.emplace_back(bus_log_file);
  if (options.emits_profile)
    names.insert(names.end(), {std::string(profile_table_file), std::string(profile_json_file)});
  return names;
}

}  // namespace gpuvp::platform
