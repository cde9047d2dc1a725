#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/gpuvp/backend_options.h"
#include "apps/gpuvp/check_option.h"
#include "apps/gpuvp/debug_flags.h"
#include "platform/os/files/file_uses.h"
#include "platform/scenario/scenario_document.h"

namespace gpuvp::apps {

struct RunOptions {
  std::vector<std::string> words;  ///< all of them, as they were given
  std::string file;
  std::vector<std::string> program_arguments;
  std::optional<std::string> complaint;  ///< about a word that is no option, and came before any `--`
  std::vector<std::string> overrides;    ///< KEY=VALUE
  BackendOptions backend;
  DebugFlags debugging;
  std::string out = "gpuvp-results";
  std::optional<std::string> timeout;
  std::optional<std::string> record;
  CheckOption check;
  std::shared_ptr<platform::FileUses> file_uses;

  std::optional<Time> time_limit() const;
  std::string timeout_message() const;
};

// The two kinds of `gpuvp run`. Each returns the exit code.
int run_tenants(const RunOptions& options, platform::Scenario scenario);
int run_jobs(const RunOptions& options, const platform::ScenarioDocument& document);

}  // namespace gpuvp::apps
