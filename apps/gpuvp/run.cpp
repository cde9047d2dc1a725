#include "apps/gpuvp/run.h"

#include <fmt/core.h>

#include "apps/gpuvp/commands.h"
#include "apps/gpuvp/run_options.h"
#include "base/lower_case.h"

namespace gpuvp::apps {
namespace {

RunOptions read_options(CommandLine& line) {
  RunOptions options;
  line.argument("FILE", options.file,
                "A scenario (.yaml), or a program (.cu, .cpp, .c or built), whose arguments follow --");
  options.backend.declare(line);
  line.option("--set KEY=VALUE", options.overrides, "Override a scenario key");
  line.option("--out DIR", options.out, "The results folder (default: gpuvp-results)");
  line.option("--timeout TIME", options.timeout, "Fail the run after this much wall-clock time, such as 60s");
  line.option("--record FILE", options.record, "Keep what the back end answers, for --backend replay:FILE");
  options.check.declare(line);
  options.debugging.declare(line);
  line.examples({"gpuvp run saxpy.cu -- 1000000", "gpuvp run shared.yaml --set gpu.sharing=mps"});
  options.program_arguments = line.take_words_after_dashes();
  options.words = line.words();
  options.complaint = line.parse_leniently();
  return options;
}

int run_file(const RunOptions& options) {
  if (options.complaint) {
    throw InputError(*options.complaint +
                     (is_scenario(options.file) ? "" : "\nA program's own arguments go after \"--\""));
  }
  if (!is_scenario(options.file)) {
    return run_tenants(options, platform::program_scenario(options.file, options.program_arguments, options.overrides));
  }
  if (!options.program_arguments.empty()) {
    throw InputError(fmt::format("{}: a scenario takes no arguments. Give them as a tenant's `args`", options.file));
  }
  const platform::ScenarioDocument document(options.file, options.overrides);
  return document.has_jobs() ? run_jobs(options, document) : run_tenants(options, platform::read_scenario(document));
}

}  // namespace

std::optional<Time> RunOptions::time_limit() const {
  return timeout ? std::optional(parse_option("--timeout", *timeout, parse_time)) : std::nullopt;
}

std::string RunOptions::timeout_message() const {
  return fmt::format("the run reached its --timeout of {}", to_text(time_limit().value()));
}

bool is_scenario(const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension());
  return extension == ".yaml" || extension == ".yml";
}

int run_noting_files(CommandLine& line, std::shared_ptr<platform::FileUses> uses) {
  RunOptions options = read_options(line);
  options.file_uses = std::move(uses);
  return run_file(options);
}

int run(CommandLine& line) {
  const RunOptions options = read_options(line);
  if (is_scenario(options.file)) return run_file(options);
  try {
    return run_file(options);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpuvp: {}\n", error.what());
    return exit_not_the_program;
  }
}

}  // namespace gpuvp::apps
