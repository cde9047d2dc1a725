#pragma once

#include <optional>
#include <string>

#include "apps/gpuvp/command_line.h"
#include "gpu_bridge/backend_choice.h"

namespace gpuvp::apps {

/// `--check`. Both steps throw an InputError for a back end that cannot check.
class CheckOption {
 public:
  void declare(CommandLine& line);
  bool is_given() const { return names_.has_value(); }

  /// With checks, `auto` takes the `cpu` back end.
  bridge::BackendRequest adapt(bridge::BackendRequest request) const;
  /// Only now is it known what the servers have.
  bridge::Checks checks_on(const bridge::BackendChoice& backend) const;

 private:
  std::optional<std::string> names_;
};

}  // namespace gpuvp::apps
