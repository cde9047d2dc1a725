#include "platform/scenario/device_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "models/interrupt/abi.h"
#include "models/plugin/plugin.h"

namespace gpuvp::platform {
namespace {

constexpr std::string_view device_keys[] = {"type", "address", "irq"};
constexpr std::size_t most_devices = 64;
/// A program maps whole pages, so no two devices may share one.
constexpr std::uint64_t page_size = 4096;

std::uint64_t parse_address(const Setting& address) {
  std::string text = address.lower_case_text();
  std::erase(text, '_');
  const bool is_hexadecimal = text.starts_with("0x");
  const char* end = text.data() + text.size();
  std::uint64_t number = 0;
  const auto read = std::from_chars(text.data() + (is_hexadecimal ? 2 : 0), end, number, is_hexadecimal ? 16 : 10);
  if (read.ec != std::errc{} || read.ptr != end) {
    address.fail(
        fmt::format("expected an address such as {:#x}, and found \"{}\"", DeviceSpec::lowest_address, address.text()));
  }
  return number;
}

std::shared_ptr<const models::DeviceType> type_named(const Setting& name, const UsersModels& given) {
  if (given.device_types.empty()) {
    name.fail(fmt::format("unknown device type \"{}\": no plugin gives any. Name its file in plugins", name.text()));
  }
  std::vector<std::string_view> names;
  for (const auto& type : given.device_types) names.push_back(type->name);
  return given.device_types[std::ranges::find(names, name.choice("device type", names)) - names.begin()];
}

/// Who has which addresses and interrupt lines.
class Wiring {
 public:
  explicit Wiring(std::size_t gpu_count) {
    for (unsigned gpu = 0; gpu < gpu_count; ++gpu) lines_[gpu] = fmt::format("GPU {}", gpu);
  }

  void take_named(const Setting& item, DeviceSpec& device) {
    if (const auto address = item.find("address")) take_range(*address, item, parse_address(*address), device);
    const auto irq = item.find("irq");
    if (!irq) return;
    if (!device.type->interrupts) irq->fail(fmt::format("\"{}\" has no interrupt. Leave irq out", device.type->name));
    take_line(*irq, item, irq->integer(0, interrupt_abi::max_lines - 1), device);
  }

  void take_rest(const Setting& item, DeviceSpec& device) {
    if (!item.find("address")) take_range(item, item, free_address(device.type->size), device);
    if (device.type->interrupts && !device.irq) take_line(item, item, free_line(item), device);
  }

 private:
  struct Range {
    std::uint64_t end;
    std::string owner;
  };

  std::uint64_t free_address(Bytes size) const {
    std::uint64_t address = DeviceSpec::lowest_address;
    for (const auto& [start, range] : ranges_) {
      if (size.count <= start - address) break;
      address = range.end;
    }
    return address;
  }

  unsigned free_line(const Setting& place) const {
    unsigned line = 0;
    while (lines_.contains(line)) ++line;
    if (line == interrupt_abi::max_lines) place.fail(fmt::format("GPUs and devices use all {} lines already", line));
    return line;
  }

  void take_range(const Setting& place, const Setting& item, std::uint64_t address, DeviceSpec& device) {
    const Bytes size = device.type->size;
    if (address < DeviceSpec::lowest_address || address > DeviceSpec::address_limit ||
        size.count > DeviceSpec::address_limit - address) {
      place.fail(fmt::format(
          "{} at {:#x} clashes with {}. Devices go from {:#x} to {:#x}; leave address out to have "
          "one chosen",
          to_text(size), address, address < DeviceSpec::lowest_address ? "the memory" : "the node's own registers",
          DeviceSpec::lowest_address, DeviceSpec::address_limit - 1));
    }
    if (address % page_size != 0) place.fail(fmt::format("must be a multiple of the page size, {:#x}", page_size));
    const std::uint64_t end = address + round_up(size.count, page_size);
    for (const auto& [start, range] : ranges_) {
      if (address >= range.end || end <= start) continue;
      place.fail(fmt::format("{} at {:#x} clashes with {}, which has {:#x} to {:#x}. {:#x} is free", to_text(size),
                             address, range.owner, start, range.end - 1, free_address(size)));
    }
    ranges_[address] = {end, item.name()};
    device.address = address;
  }

  void take_line(const Setting& place, const Setting& item, unsigned line, DeviceSpec& device) {
    if (const auto [taken, is_new] = lines_.emplace(line, item.name()); !is_new) {
      place.fail(fmt::format("line {} belongs to {}. Line {} is free", line, taken->second, free_line(place)));
    }
    device.irq = line;
  }

  std::map<std::uint64_t, Range> ranges_;  // by their start
  std::map<unsigned, std::string> lines_;
};

}  // namespace

std::vector<DeviceSpec> read_devices(const Setting& root, const UsersModels& given, std::size_t gpu_count) {
  const std::optional<Setting> list = root.find("devices");
  if (!list) return {};
  const std::vector<Setting> items = list->items();
  if (items.size() > most_devices) list->fail(fmt::format("a node has at most {} devices", most_devices));
  Wiring wiring(gpu_count);
  std::vector<DeviceSpec> devices;
  for (const Setting& item : items) {
    item.allow_keys(device_keys);
    devices.push_back({.type = type_named(item.require("type"), given)});
    wiring.take_named(item, devices.back());
  }
  for (std::size_t index = 0; index < items.size(); ++index) wiring.take_rest(items[index], devices[index]);
  return devices;
}

}  // namespace gpuvp::platform
