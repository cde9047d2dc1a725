#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/gpuvp/command_line.h"
#include "gpu_bridge/backend_choice.h"
#include "platform/scenario/scenario.h"

namespace gpuvp::apps {

/// `--backend` and `--token-file`, for the commands that simulate.
class BackendOptions {
 public:
  void declare(CommandLine& line);
  bridge::BackendRequest request() const;
  const std::string& name() const { return backend_; }
  /// That give another command the same options.
  std::vector<std::string> words() const;

 private:
  std::string backend_ = "auto";
  std::optional<std::string> token_file_;
};

/// The back end for a scenario's programs. It says which one `auto` took.
bridge::BackendChoice choose_backend(const bridge::BackendRequest& request, const platform::Scenario& scenario,
                                     const std::atomic<bool>* stop);

}  // namespace gpuvp::apps
