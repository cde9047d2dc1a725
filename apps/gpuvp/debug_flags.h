#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/gpuvp/command_line.h"
#include "platform/debug/options.h"

namespace gpuvp::platform {
struct Scenario;
}

namespace gpuvp::apps {

/// `--gdb`, `--gdb-tenant` and `--emit`.
class DebugFlags {
 public:
  void declare(CommandLine& line);
  /// Throws an InputError.
  platform::DebugOptions options_for(const platform::Scenario& scenario) const;

 private:
  std::optional<std::string> port_;
  std::optional<std::string> tenant_;
  std::vector<std::string> emitted_;
};

}  // namespace gpuvp::apps
