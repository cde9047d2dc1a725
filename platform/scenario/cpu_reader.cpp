#include "platform/scenario/cpu_reader.h"

#include <fmt/core.h>

#include <bit>

namespace gpuvp::platform {
namespace {

constexpr std::string_view cpu_keys[] = {"cores",     "clock",      "quantum",     "dmi",
                                         "scheduler", "time_slice", "switch_cost", "caches"};
constexpr std::string_view cache_keys[] = {"line", "l1", "l2", "transfer", "bus", "memory"};
constexpr std::string_view level_keys[] = {"size", "ways", "latency"};
constexpr std::string_view transfer_keys[] = {"latency"};
constexpr std::string_view bus_keys[] = {"bandwidth"};
constexpr std::string_view memory_keys[] = {"latency", "bandwidth"};

constexpr Bytes shortest_line{16};
constexpr Bytes longest_line = 4_KiB;
constexpr Bytes largest_l1 = 1_MiB;
constexpr Bytes largest_l2 = 256_MiB;
constexpr Time longest_latency = 100us;
constexpr Time longest_slice = 1000s;
constexpr Bandwidth least_bandwidth{1e7};

Time time_between(const Setting& setting, Time least, Time most) {
  const Time time = setting.time(least);
  if (time > most) setting.fail(fmt::format("must be at most {}, and is {}", to_text(most), setting.text()));
  return time;
}

void read_latency(const Setting& group, Time& latency) {
  if (const auto setting = group.find("latency")) latency = time_between(*setting, {}, longest_latency);
}

void read_bandwidth(const Setting& group, Bandwidth& bandwidth) {
  const auto setting = group.find("bandwidth");
  if (!setting) return;
  bandwidth = setting->bandwidth();
  if (bandwidth < least_bandwidth) setting->fail(fmt::format("must be at least 10MB/s, and is {}", setting->text()));
}

void read_level(const Setting& caches, std::string_view key, Bytes line, Bytes largest, models::CacheLevel& level) {
  const auto group = caches.find(key);
  if (!group) return;
  group->allow_keys(level_keys);
  read_latency(*group, level.latency);
  if (const auto ways = group->find("ways")) level.ways = ways->integer(1, models::CacheLevel::most_ways);
  const auto size = group->find("size");
  if (size) level.size = size->bytes();

  const Setting& place = size ? *size : *group;
  if (level.size > largest) place.fail(fmt::format("must be at most {}", to_text(largest)));
  const std::uint64_t set = level.ways * line.count;
  if (level.size.count == 0 || level.size.count % set != 0) {
    place.fail(fmt::format(
        "{} bytes do not divide into sets of {} ways of {}-byte lines. Write a size such as {}KiB, or change the ways",
        level.size.count, level.ways, line.count,
        round_up(std::max(level.size.count, set), level.ways * std::max(line, 1_KiB).count) / (1_KiB).count));
  }
}

std::optional<models::CacheConfig> read_caches(const Setting& caches) {
  models::CacheConfig config;
  if (caches.node().kind == YamlNode::Kind::scalar) return caches.flag() ? std::optional(config) : std::nullopt;

  caches.allow_keys(cache_keys);
  if (const auto line = caches.find("line")) {
    config.line = line->bytes();
    if (!std::has_single_bit(config.line.count) || config.line < shortest_line || config.line > longest_line) {
      line->fail(fmt::format("must be a power of two from 16B to 4KiB, and is {}", line->text()));
    }
  }
  read_level(caches, "l1", config.line, largest_l1, config.l1);
  read_level(caches, "l2", config.line, largest_l2, config.l2);
  if (const auto transfer = caches.find("transfer")) {
    transfer->allow_keys(transfer_keys);
    read_latency(*transfer, config.transfer_latency);
  }
  if (const auto bus = caches.find("bus")) {
    bus->allow_keys(bus_keys);
    read_bandwidth(*bus, config.bus_bandwidth);
  }
  if (const auto memory = caches.find("memory")) {
    memory->allow_keys(memory_keys);
    read_latency(*memory, config.memory_latency);
    read_bandwidth(*memory, config.memory_bandwidth);
  }
  return config;
}

/// A list of clocks gives the number of cores, unless `cores` does.
void read_cores(const Setting& group, CpuSpec& cpu) {
  const auto cores = group.find("cores");
  if (cores) cpu.cores = cores->integer(1, most_cores);
  const auto clocks = group.find("clock");
  if (!clocks) return;
  cpu.clocks.clear();
  for (const Setting& clock : clocks->items()) {
    const Frequency speed = cpu.clocks.emplace_back(clock.frequency());
    if (speed.hertz < 1e6 || speed.hertz > 1e11) clock.fail("must be from 1MHz to 100GHz");
  }
  if (!clocks->is_list()) return;
  if (cpu.clocks.empty() || cpu.clocks.size() > most_cores) {
    clocks->fail(
        fmt::format("a list has one clock for each of 1 to {} cores, and this has {}", most_cores, cpu.clocks.size()));
  }
  if (cores && cpu.cores != cpu.clocks.size()) {
    clocks->fail(
        fmt::format("the list is {} long, and {} is {}. Give one clock for each core, or a single value for all",
                    cpu.clocks.size(), cores->name(), cpu.cores));
  }
  cpu.cores = cpu.clocks.size();
}

void read_scheduler(const Setting& group, SchedulerOptions& options) {
  if (const auto policy = group.find("scheduler"))
    options.policy = policy->choice("scheduler", scheduling_policy_names());
  const auto slice = group.find("time_slice");
  const auto cost = group.find("switch_cost");
  if (slice) options.time_slice = time_between(*slice, 1us, longest_slice);
  if (cost) options.switch_cost = cost->time();
  if (options.switch_cost < options.time_slice) return;
  (cost ? cost : slice)
      .value_or(group)
      .fail(fmt::format("a switch of {} leaves nothing of a time slice of {}. Raise time_slice, or lower switch_cost",
                        to_text(options.switch_cost), to_text(options.time_slice)));
}

}  // namespace

CpuSpec read_cpu(const Setting& group, std::vector<std::string>& notices) {
  group.allow_keys(cpu_keys);
  CpuSpec cpu;
  read_cores(group, cpu);
  read_scheduler(group, cpu.scheduler);
  if (const auto dmi = group.find("dmi")) cpu.dmi = dmi->flag();
  if (const auto caches = group.find("caches")) cpu.caches = read_caches(*caches);
  if (const auto quantum = group.find("quantum")) {
    cpu.quantum = quantum->time(1ns);
    if (cpu.caches && cpu.quantum > models::longest_quantum_with_caches) {
      notices.push_back(fmt::format("{} is cut to {}, so that the caches see what the cores share", quantum->name(),
                                    to_text(models::longest_quantum_with_caches)));
    }
  }
  return cpu;
}

}  // namespace gpuvp::platform
