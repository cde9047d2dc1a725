#include "platform/debug/emit/bus_log.h"

#include <fmt/core.h>

#include <cstring>

namespace gpuvp::platform {
namespace {

std::string in_nanoseconds(Time time) { return fmt::format("{}.{:03}", time / 1ns, (time % 1ns).count()); }

/// What fits a register shows as a number, and a burst does not show.
std::string as_number(std::span<const unsigned char> data) {
  std::uint64_t value = 0;
  if (data.empty() || data.size() > sizeof value) return "";
  std::memcpy(&value, data.data(), data.size());
  return fmt::format("{:#x}", value);
}

}  // namespace

BusLog::BusLog(const std::filesystem::path& path, EventSink& notices, Bytes size_limit)
    : file_(path, notices), notices_(notices), size_limit_(size_limit) {
  file_.write("time_ns,initiator,target,command,address,bytes,data,latency_ns,response\n");
}

void BusLog::add(const Entry& entry) {
  if (is_full()) return;
  file_.write(fmt::format("{},{},{},{},{:#x},{},{},{},{}\n", in_nanoseconds(entry.start), entry.initiator, entry.target,
                          entry.command, entry.address, entry.size, as_number(entry.data),
                          in_nanoseconds(entry.end - entry.start), entry.response));
  if (is_full()) {
    notices_.notice(
        fmt::format("bus.csv reached its limit of {}, and ends at {}", to_text(size_limit_), to_text(entry.start)));
  }
}

}  // namespace gpuvp::platform
