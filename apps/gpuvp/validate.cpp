#include <fmt/core.h>

#include "apps/gpuvp/backend_options.h"
#include "apps/gpuvp/commands.h"
#include "apps/gpuvp/measure.h"
#include "apps/gpuvp/run_output.h"
#include "apps/gpuvp/saved_file.h"
#include "apps/gpuvp/stop_request.h"
#include "base/files.h"
#include "gpu_bridge/replay/block_file.h"
#include "platform/machine/simulate.h"
#include "platform/results/report.h"
#include "platform/results/results_folder.h"
#include "platform/validation/reports.h"

namespace gpuvp::apps {
namespace {

constexpr std::string_view validation_file = "validation.json";
constexpr std::string_view measurement_file = "measurement.yaml";

struct ValidateOptions {
  MeasuringOptions measuring;
  std::optional<std::string> against, junit;
  std::string tolerance = "5%";
  BackendOptions backend;
  std::string out = "gpuvp-results";
};

ValidateOptions read_options(CommandLine& line) {
  ValidateOptions options;
  options.measuring.declare(line);
  line.option("--against FILE", options.against, "Compare with a saved measurement, which needs no GPU");
  line.option("--tolerance PERCENT", options.tolerance, "The largest error that a tenant may have (default: 5%)");
  line.option("--junit FILE", options.junit, "Also write the verdicts as JUnit XML");
  options.backend.declare(line);
  line.option("--out DIR", options.out, "The results folder (default: gpuvp-results)");
  line.examples({"gpuvp validate shared.yaml --junit nightly.xml",
                 "gpuvp validate shared.yaml --against shared.measured.yaml --backend replay:shared.rec"});
  line.parse();
  return options;
}

platform::Measurement saved_measurement(const ValidateOptions& options, const platform::Scenario& scenario) {
  if (bridge::replay::is_recording(*options.against)) {
    throw InputError(fmt::format(
        "--against: {0} is a recording, which goes in --backend replay:{0}. Name the file that gpuvp measure saved",
        *options.against));
  }
  platform::Measurement measurement = platform::read_measurement(*options.against);
  try {
    platform::check_unchanged(measurement, scenario, std::filesystem::path(options.measuring.file).parent_path());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: this is not what was measured: {}. Measure it again with gpuvp measure",
                                 *options.against, error.what()));
  }
  return measurement;
}

platform::Validation compare(const ValidateOptions& options) {
  const double tolerance = parse_option("--tolerance", options.tolerance, parse_percentage);
  const bridge::BackendRequest request = options.backend.request();
  platform::RunPlan plan{.scenario = options.measuring.scenario()};
  std::optional<platform::Measurement> measurement;
  if (options.against) measurement = saved_measurement(options, plan.scenario);

  const StopRequest stop;
  std::vector<std::string> files = platform::output_files(plan);
  files.insert(files.end(),
               {std::string(validation_file), std::string(measurement_file), std::string(platform::report_file)});
  const platform::ResultsFolder folder(options.out, files);
  plan.programs = platform::prepare_programs(plan.scenario);
  // First, so that a wrong token or a missing recording does not cost a whole measurement.
  plan.backend = choose_backend(request, plan.scenario, stop.flag());
  if (!measurement) measurement = options.measuring.measure(plan.scenario, stop.flag());
  plan.output_folder = folder.drafts();
  plan.unlisted_files = {options.out, folder.drafts()};
  plan.stop = stop.flag();

  replace_file(folder.drafts() / measurement_file, platform::measurement_text(*measurement));
  platform::Report report(options.measuring.file);
  report.add_setup(plan.scenario);
  platform::Validation validation;
  try {
    validation = platform::validate(std::move(plan), *measurement, tolerance);
  } catch (const Error&) {
    if (options.against) throw;
    const std::filesystem::path kept = std::filesystem::path(options.out) / "unvalidated.yaml";
    create_directories(kept.parent_path());
    rename(folder.drafts() / measurement_file, kept);
    fmt::print(stderr, "gpuvp: the measurement is kept as {}, for --against\n", kept.string());
    throw;
  }
  const std::string json = platform::validation_json(validation);
  replace_file(folder.drafts() / validation_file, json);
  report.add(validation_file, json);
  report.add_run(validation.simulation);
  if (const auto notice = report.write(folder.drafts())) validation.notices.push_back(*notice);
  folder.publish(validation.notices);
  return validation;
}

}  // namespace

int validate(CommandLine& line) {
  const ValidateOptions options = read_options(line);
  const std::string& scenario = options.measuring.file;
  std::optional<SavedFile> junit;
  if (options.junit) junit.emplace("--junit", *options.junit, "JUnit file", "<testsuite");

  platform::Validation validation;
  try {
    validation = compare(options);
  } catch (const Error& error) {
    // Or last night's verdicts would pass for tonight's.
    if (junit) junit->write(platform::error_junit(error.what(), scenario));
    throw;
  }
  print_notices(validation.notices);
  if (junit) junit->write(platform::validation_junit(validation, scenario));
  fmt::print("{}The results are in {}\n", platform::validation_table(validation), options.out);
  if (validation.verdict() == platform::Verdict::agrees) return exit_success;
  return validation.verdict() == platform::Verdict::drifted ? exit_failed : exit_unavailable;
}

}  // namespace gpuvp::apps
