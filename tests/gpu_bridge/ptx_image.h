#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu_bridge/backend.h"

namespace gpuvp::tests {

/// A fatbin with one entry, laid out as nvcc does it. `unpacked_size` is for a payload that `flags` calls compressed.
inline std::vector<std::byte> make_fatbin(std::string_view payload, std::uint16_t kind = 1, std::uint64_t flags = 0,
                                          std::uint64_t unpacked_size = 0) {
  constexpr std::size_t header = 16, entry_header = 64;
  const std::uint64_t padded = round_up(payload.size() + 1, 8);
  std::vector<std::byte> bytes(header + entry_header + padded);
  const auto put = [&](std::size_t offset, auto value) { std::memcpy(&bytes[offset], &value, sizeof value); };
  put(0, std::uint32_t{0xBA55ED50});
  put(4, std::uint16_t{1});
  put(6, std::uint16_t{header});
  put(8, std::uint64_t{entry_header + padded});
  put(header, kind);
  put(header + 2, std::uint16_t{0x101});
  put(header + 4, std::uint32_t{entry_header});
  put(header + 8, padded);
  put(header + 16, static_cast<std::uint32_t>(unpacked_size != 0 ? payload.size() : 0));
  put(header + 24, std::uint32_t{0x80000});  // PTX 8.0
  put(header + 28, std::uint32_t{75});
  put(header + 40, std::uint64_t{0x11} | flags);  // 64-bit, for Linux
  put(header + 56, unpacked_size);
  std::memcpy(&bytes[header + entry_header], payload.data(), payload.size());
  return bytes;
}

/// A module of hand-written PTX, which gets its .version, .target and .address_size here.
inline bridge::ModuleImage ptx_image(std::string_view ptx) {
  return {.fatbin = make_fatbin(".version 8.0\n.target sm_75\n.address_size 64\n" + std::string(ptx))};
}

/// Kernel arguments, each at its natural alignment.
template <class... Values>
std::vector<std::byte> pack_arguments(const Values&... values) {
  std::vector<std::byte> bytes;
  [[maybe_unused]] const auto append = [&]<class Value>(const Value& value) {
    const std::size_t offset = round_up(bytes.size(), alignof(Value));
    bytes.resize(offset + sizeof value);
    std::memcpy(&bytes[offset], &value, sizeof value);
  };
  (append(values), ...);
  return bytes;
}

}  // namespace gpuvp::tests
