#include "apps/gpuvp/debug_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/choices.h"
#include "base/split.h"
#include "platform/scenario/scenario.h"

namespace gpuvp::apps {
namespace {

std::uint16_t parse_port(const std::string& text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  if (error == std::errc() && *end == '\0') return port;
  throw InputError(fmt::format("--gdb: \"{}\" is no port. Give a number up to 65535, or 0 for any that is free", text));
}

std::string debugged_tenant(const platform::Scenario& scenario, const std::optional<std::string>& wanted) {
  std::vector<std::string> programs;
  for (const platform::TenantSpec& tenant : scenario.tenants) {
    if (std::holds_alternative<platform::ProgramSpec>(tenant.work)) {
      for (std::size_t rank = 0; rank < tenant.ranks.size(); ++rank) programs.push_back(tenant.rank_name(rank));
    } else if (tenant.name == wanted) {
      throw InputError(fmt::format("--gdb-tenant: \"{}\" is a trace, and has no code. Name a program", *wanted));
    }
  }
  if (programs.empty()) throw InputError("--gdb: no tenant is a program, and a trace has no code to debug");
  if (!wanted) return programs.front();
  if (std::ranges::find(programs, *wanted) != programs.end()) return *wanted;
  throw InputError("--gdb-tenant: " +
                   unknown_choice("tenant", *wanted, std::vector<std::string_view>(programs.begin(), programs.end())));
}

void choose_output(std::string_view word, platform::DebugOptions& options) {
  constexpr std::string_view known[] = {"vcd", "bus", "profile"};
  bool* const flags[] = {&options.emits_waveforms, &options.emits_bus_log, &options.emits_profile};
  const auto* match = std::ranges::find(known, word);
  if (match == std::end(known)) throw InputError("--emit: " + unknown_choice("output", word, known));
  *flags[match - known] = true;
}

}  // namespace

void DebugFlags::declare(CommandLine& line) {
  line.option("--gdb PORT", port_, "Wait for gdb-multiarch on this port of 127.0.0.1; 0 takes any that is free");
  line.option("--gdb-tenant NAME", tenant_,
              "The tenant that GDB sees (default: the first program), or NAME/N for a rank");
  line.option("--emit LIST", emitted_, "Also write any of vcd,bus,profile into the results folder");
}

platform::DebugOptions DebugFlags::options_for(const platform::Scenario& scenario) const {
  platform::DebugOptions options;
  if (tenant_ && !port_) throw InputError("--gdb-tenant: it has no effect alone. Add --gdb PORT");
  if (port_) options = {parse_port(*port_), debugged_tenant(scenario, tenant_)};
  for (const std::string_view list : emitted_) {
    for (const std::string& word : split_fields(list, ',')) choose_output(word, options);
  }
  return options;
}

}  // namespace gpuvp::apps
