#include "base/units.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <span>
#include <vector>

#include "base/choices.h"
#include "base/error.h"

namespace gpuvp {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

struct Quantity {
  std::string_view name;
  std::string_view example;
  std::span<const Unit> units;
  double limit;
};

// The micro sign and the Greek mu look alike, and keyboards give either.
constexpr Unit time_units[] = {{"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}, {"ps", 1e-12},     {"s", 1},
                               {"min", 60},  {"h", 3600},  {"d", 86400}, {"\u00b5s", 1e-6}, {"\u03bcs", 1e-6}};
constexpr Unit size_units[] = {{"GiB", 0x1p30}, {"MiB", 0x1p20}, {"KiB", 0x1p10}, {"TiB", 0x1p40}, {"B", 1},
                               {"GB", 1e9},     {"MB", 1e6},     {"kB", 1e3},     {"KB", 1e3},     {"TB", 1e12}};
constexpr Unit frequency_units[] = {{"GHz", 1e9}, {"MHz", 1e6}, {"kHz", 1e3},     {"Hz", 1},
                                    {"/s", 1},    {"/ms", 1e3}, {"/min", 1 / 60.}};
constexpr Unit bandwidth_units[] = {{"GB/s", 1e9},     {"MB/s", 1e6},       {"TB/s", 1e12},      {"kB/s", 1e3},
                                    {"B/s", 1},        {"GiB/s", 0x1p30},   {"MiB/s", 0x1p20},   {"Gb/s", 1e9 / 8},
                                    {"Mb/s", 1e6 / 8}, {"Gbit/s", 1e9 / 8}, {"Mbit/s", 1e6 / 8}, {"Gbps", 1e9 / 8},
                                    {"Mbps", 1e6 / 8}};
constexpr Unit percent_units[] = {{"%", 0.01}};

constexpr double longest_seconds = 100 * 86400.0;

/// Typeset text has a no-break, a narrow or a thin space before a unit.
std::string_view trim(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00a0", "\u202f", "\u2009"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

double scale_of(std::string_view unit, const Quantity& quantity) {
  std::vector<std::string_view> names;
  for (const Unit& known : quantity.units) {
    if (known.name == unit) return known.scale;
    names.push_back(known.name);
  }
  throw InputError(unknown_choice(fmt::format("unit of {}", quantity.name), unit, names));
}

double parse(std::string_view text, const Quantity& quantity) {
  text = trim(text);
  double number = 0;
  const auto [number_end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view unit = trim(text.substr(number_end - text.data()));
  if (error != std::errc{} || !std::isfinite(number) || unit.starts_with(',') || unit.starts_with('.')) {
    throw InputError(fmt::format("\"{}\" is not a {}. Write it like {}", text, quantity.name, quantity.example));
  }
  if (number < 0) throw InputError(fmt::format("a {} cannot be negative, and \"{}\" is", quantity.name, text));
  if (unit.empty()) {
    if (number == 0) return 0;
    throw InputError(fmt::format("\"{0}\" has no unit. Did you mean \"{0}{1}\"?", text, quantity.units[0].name));
  }
  const double value = number * scale_of(unit, quantity);
  if (value > quantity.limit) throw InputError(fmt::format("\"{}\" is too large a {}", text, quantity.name));
  return value;
}

/// `units` go from the largest to the smallest.
std::string in_best_unit(double value, std::span<const Unit> units) {
  while (units.size() > 1 && std::abs(value) < units.front().scale) units = units.subspan(1);
  const double scaled = value / units.front().scale;
  return scaled < 1000 ? fmt::format("{:.4g} {}", scaled, units.front().name)
                       : fmt::format("{:.0f} {}", scaled, units.front().name);
}

}  // namespace

Time from_seconds(double seconds) {
  const double picoseconds = seconds * 1e12;
  return picoseconds < 0x1p63 ? Time{std::llrint(picoseconds)} : never;
}

Time parse_time(std::string_view text) {
  return from_seconds(parse(text, {"time", "10ms", time_units, longest_seconds}));
}

Bytes parse_bytes(std::string_view text) {
  return {static_cast<std::uint64_t>(std::llrint(parse(text, {"size", "2.5GiB", size_units, 0x1p60})))};
}

Frequency parse_frequency(std::string_view text) {
  return {parse(text, {"frequency", "2.5GHz or 200/s", frequency_units, 1e12})};
}

Bandwidth parse_bandwidth(std::string_view text) {
  return {parse(text, {"bandwidth", "12.5GB/s", bandwidth_units, 1e18})};
}

double parse_percentage(std::string_view text) { return parse(text, {"percentage", "50%", percent_units, 1e6}); }

std::string to_text(Time time) {
  constexpr Unit units[] = {{"s", 1e12}, {"ms", 1e9}, {"us", 1e6}, {"ns", 1e3}};
  return time == Time{} ? "0 s" : in_best_unit(static_cast<double>(time.count()), units);
}

std::string to_text(Bytes bytes) {
  constexpr Unit units[] = {{"TiB", 0x1p40}, {"GiB", 0x1p30}, {"MiB", 0x1p20}, {"KiB", 0x1p10}, {"B", 1}};
  return in_best_unit(static_cast<double>(bytes.count), units);
}

}  // namespace gpuvp
