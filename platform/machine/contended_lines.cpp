#include "platform/machine/contended_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "models/cpu/registers.h"
#include "platform/os/process/layout.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t most_lines = 20;
constexpr std::size_t most_functions = 8;
/// Starting and joining threads moves a few lines a few times, which is no fight.
constexpr std::uint64_t least_transfers = 16;

std::string_view kind_of_memory(const Executable& program, std::uint64_t address) {
  const auto holds = [&](const Executable::Segment& segment) { return address - segment.address < segment.size; };
  if (std::ranges::any_of(program.segments(), holds)) return "static data";
  if (address < layout::heap_end) return "heap";
  if (address < layout::mappings_end) return "mapped memory";
  return address < layout::stack_end ? "stack" : "GPU-mapped memory";
}

/// "counters+64" for a line within a variable, and "hits, misses" for one with several.
std::string name_of(const Executable& program, std::uint64_t address, Bytes line, models::SharedLine::Parts used) {
  std::string name;
  const Symbol* last = nullptr;
  for (; used != 0; used &= used - 1) {
    const Symbol* symbol =
        program.symbols().find(address + std::countr_zero(used) * models::SharedLine::part_size(line));
    if (symbol == nullptr || symbol == std::exchange(last, symbol)) continue;
    name += (name.empty() ? "" : ", ") + symbol->name();
    if (symbol->start < address) name += fmt::format("+{}", address - symbol->start);
  }
  return name.empty() ? std::string(kind_of_memory(program, address)) : name;
}

/// The compiler makes each atomic operation a call to a helper, whose caller says more.
std::string function_at(const Executable& program, const models::CodeSite& site) {
  std::string name = program.symbol_at(site.pc);
  if (name.starts_with("__aarch64_")) name = program.symbol_at(site.return_address - models::instruction_size);
  return name.empty() ? fmt::format("{:#x}", site.pc) : name;
}

std::vector<std::string> functions_of(const Executable& program, const models::SharedLine& line) {
  std::map<std::string, std::uint64_t> samples;
  for (const auto& [site, count] : line.sites) samples[function_at(program, site)] += count;
  std::vector<std::string> names;
  names.reserve(samples.size());
  for (const auto& [name, count] : samples) names.push_back(name);
  std::ranges::stable_sort(names, std::greater{}, [&](const std::string& name) { return samples.at(name); });
  names.resize(std::min(names.size(), most_functions));
  return names;
}

}  // namespace

std::vector<ContendedLine> name_contended_lines(const models::SharingLog& log, const Executable& program, Bytes line) {
  std::vector<ContendedLine> worst;
  for (const auto& [address, shared] : log.lines()) {
    if (shared.transfers < least_transfers) continue;
    worst.push_back({.address = address,
                     .transfers = shared.transfers,
                     .false_transfers = shared.transfers - shared.true_transfers,
                     .stalled = shared.stalled});
  }
  std::ranges::stable_sort(worst, std::greater{}, &ContendedLine::stalled);
  worst.resize(std::min(worst.size(), most_lines));

  for (ContendedLine& result : worst) {
    const models::SharedLine& shared = log.lines().at(result.address);
    result.name = name_of(program, result.address, line, shared.parts_used);
    result.functions = functions_of(program, shared);
    for (std::uint64_t rest = shared.cores; rest != 0; rest &= rest - 1) result.cores.push_back(std::countr_zero(rest));
  }
  return worst;
}

}  // namespace gpuvp::platform
