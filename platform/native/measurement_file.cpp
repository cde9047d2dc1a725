#include <fmt/core.h>

#include <charconv>

#include "base/files.h"
#include "base/json_writer.h"
#include "platform/native/measurement.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {
namespace {

constexpr Bytes largest_file = 24_MiB;
constexpr std::uint64_t longest_kernel_ns = 3'600'000'000'000;
constexpr std::size_t line_width = 110;
constexpr char cut_short[] = "the file is cut short. Copy it again, or measure again";

std::string exact(Time time) { return fmt::format("{}.{:03}us", time / 1us, time % 1us / 1ns); }

/// One text for all of a stream's times, since a million YAML nodes would be slow to read.
void write_stream(std::string& text, const StreamKernels& stream) {
  text += fmt::format("      - launches: {:016x}\n        nanoseconds: >-", stream.digest);
  std::size_t line_start = 0;
  for (const Time time : stream.times) {
    if (line_start == 0 || text.size() - line_start > line_width) {
      line_start = text.size();
      text += "\n         ";
    }
    text += fmt::format(" {}", time / 1ns);
  }
  text += '\n';
}

void write_tenant(std::string& text, const TenantMeasurement& tenant) {
  text += fmt::format("  {}:\n    settings:\n", json_string(tenant.name));
  for (const auto& [key, value] : tenant.settings) text += fmt::format("      {}: {}\n", key, json_string(value));
  text += "    sources:\n";
  for (const auto& [file, hash] : tenant.sources) text += fmt::format("      {}: {:016x}\n", json_string(file), hash);
  text += "    runs: [";
  for (const Time& run : tenant.runs) text += exact(run) + (&run == &tenant.runs.back() ? "" : ", ");
  text += fmt::format("]\n    spread: {:.2f}%\n", 100 * spread(tenant.runs));
  if (tenant.marks) {
    text += fmt::format("    marks: {{waits_for: {}, alone: {}}}\n", tenant.marks->whole_device ? "device" : "stream",
                        exact(tenant.marks->interval_alone));
  }
  if (!tenant.streams.empty()) text += "    streams:\n";
  for (const StreamKernels& stream : tenant.streams) write_stream(text, stream);
}

std::uint64_t read_hash(const Setting& setting) {
  const std::string& text = setting.text();
  std::uint64_t hash = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), hash, 16);
  if (error != std::errc{} || end != text.data() + text.size()) setting.fail("expected 16 hexadecimal digits");
  return hash;
}

StreamKernels read_stream(const Setting& setting) {
  constexpr std::string_view keys[] = {"launches", "nanoseconds"};
  setting.allow_keys(keys);
  StreamKernels stream{.digest = read_hash(setting.require("launches"))};
  const Setting times = setting.require("nanoseconds");
  const std::string& text = times.text();
  for (std::size_t at = 0; (at = text.find_first_not_of(" \n", at)) != std::string::npos;) {
    std::uint64_t nanoseconds = 0;
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), nanoseconds);
    if (error != std::errc{} || nanoseconds > longest_kernel_ns)
      times.fail(fmt::format("number {} is no whole number of nanoseconds, up to an hour", stream.times.size() + 1));
    stream.times.emplace_back(std::chrono::nanoseconds(nanoseconds));
    at = end - text.data();
  }
  return stream;
}

StepMarks read_marks(const Setting& setting) {
  constexpr std::string_view keys[] = {"waits_for", "alone"};
  constexpr std::string_view kinds[] = {"device", "stream"};
  setting.allow_keys(keys);
  return {setting.require("waits_for").choice("kind of wait", kinds) == "device", setting.require("alone").time(1ns)};
}

TenantMeasurement read_tenant(const Setting& setting) {
  constexpr std::string_view keys[] = {"settings", "sources", "runs", "spread", "marks", "streams"};
  setting.allow_keys(keys);
  TenantMeasurement tenant{.name = setting.node().key};
  for (const Setting& key : setting.require("settings").members()) tenant.settings[key.node().key] = key.text();
  for (const Setting& file : setting.require("sources").members()) tenant.sources[file.node().key] = read_hash(file);
  for (const Setting& run : setting.require("runs").items()) tenant.runs.push_back(run.time(1ns));
  if (tenant.runs.empty()) setting.require("runs").fail("expected one run at least");
  if (tenant.settings.contains("trace")) {
    tenant.marks = read_marks(setting.require("marks"));
  } else if (const auto streams = setting.find("streams")) {
    for (const Setting& stream : streams->items()) tenant.streams.push_back(read_stream(stream));
  }
  return tenant;
}

}  // namespace

std::string measurement_text(const Measurement& measurement) {
  std::string text =
      fmt::format("format: {}\nversion: 1\ncard: {}\ndriver: {}\ndate: {}\n", measurement_format,
                  json_string(measurement.card), json_string(measurement.driver), json_string(measurement.date));
  if (measurement.window) text += fmt::format("window: {}\n", exact(*measurement.window));
  text += "tenants:\n";
  for (const TenantMeasurement& tenant : measurement.tenants) write_tenant(text, tenant);
  return text + "complete: true\n";
}

Measurement read_measurement(const std::filesystem::path& path) {
  constexpr std::string_view keys[] = {"format", "version", "card", "driver", "date", "window", "tenants", "complete"};
  const std::string text = read_file(path, largest_file);
  // What is left of it is seldom valid YAML, and the parser would blame the indentation.
  if (text.starts_with(fmt::format("format: {}\nversion: 1\n", measurement_format)) &&
      text.find("\ncomplete:") == std::string::npos)
    throw InputError(fmt::format("{}: {}", path.string(), cut_short));
  const YamlNode document = parse_yaml(text, path.string());
  if (const YamlNode* format = document.find("format"); format == nullptr || format->text != measurement_format)
    throw InputError(path.string() + ": it is no measurement. Make one with: gpuvp measure SCENARIO --save FILE");
  const Setting root(document);
  check_version(root);
  root.allow_keys(keys);
  if (const auto last = root.find("complete"); !last || !last->flag()) root.fail(cut_short);

  Measurement measurement{root.require("card").text(), root.require("driver").text(), root.require("date").text()};
  for (const Setting& tenant : root.require("tenants").members()) {
    if (measurement.tenants.emplace_back(read_tenant(tenant)).marks)
      measurement.window = root.require("window").time(1ms);
  }
  return measurement;
}

}  // namespace gpuvp::platform
