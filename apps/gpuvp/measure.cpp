#include "apps/gpuvp/measure.h"

#include <fmt/core.h>
#include <unistd.h>

#include "apps/gpuvp/commands.h"
#include "apps/gpuvp/saved_file.h"
#include "apps/gpuvp/stop_request.h"
#include "platform/native/measurable.h"
#include "platform/native/measure.h"

namespace gpuvp::apps {

void MeasuringOptions::declare(CommandLine& line) {
  line.argument("SCENARIO", file, "A scenario (.yaml)");
  line.option("--set KEY=VALUE", overrides, "Override a scenario key");
  line.option("--repeats N", repeats, "How often the tenants run together on the real GPU (default: 5)");
}

platform::Scenario MeasuringOptions::scenario() const {
  if (repeats < 3 || repeats > 1000)
    throw InputError(fmt::format("--repeats: expected 3 to 1000, and found {}", repeats));
  if (std::filesystem::path(file).extension() == ".cu") {
    throw InputError(fmt::format(
        "{0}: expected a scenario. Put this line in a .yaml file, and name that: tenants: {{main: {{program: {0}}}}}",
        file));
  }
  platform::Scenario scenario = platform::read_scenario(file, overrides);
  try {
    platform::check_measurable(scenario);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file, error.what()));
  }
  return scenario;
}

platform::Measurement MeasuringOptions::measure(const platform::Scenario& scenario,
                                                const std::atomic<bool>* stop) const {
  const auto on_progress = [](std::string_view stage) {
    if (::isatty(STDERR_FILENO) != 0) fmt::print(stderr, "gpuvp: {}\n", stage);
  };
  return platform::measure(scenario, {std::filesystem::path(file).parent_path(), repeats, stop, on_progress});
}

int measure(CommandLine& line) {
  MeasuringOptions options;
  std::string save;
  options.declare(line);
  line.required_option("--save FILE", save, "Where the measurement goes");
  line.examples({"gpuvp measure shared.yaml --save shared.measured.yaml"});
  line.parse();

  const platform::Scenario scenario = options.scenario();
  const StopRequest stop;
  const SavedFile file("--save", save, "measurement", platform::measurement_format);
  const platform::Measurement measurement = options.measure(scenario, stop.flag());
  file.write(platform::measurement_text(measurement));

  for (const platform::TenantMeasurement& tenant : measurement.tenants) {
    fmt::print("{}: {} {}, with a spread of {:.1f}% over {} runs\n", tenant.name,
               to_text(platform::median(tenant.runs)),
               tenant.marks ? "between waits for the GPU" : "from its first GPU operation to its last",
               100 * platform::spread(tenant.runs), tenant.runs.size());
  }
  fmt::print("Measured on {}, and saved in {}\n", measurement.card, save);
  return exit_success;
}

}  // namespace gpuvp::apps
