#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuvp::bridge::cpu {

/// Where a kernel's printf finds its values.
class PrintfArguments {
 public:
  virtual ~PrintfArguments() = default;

  /// The next argument, which has 4 or 8 bytes.
  virtual std::uint64_t next(unsigned size) = 0;
  /// The text at a device address, up to `limit` characters.
  virtual std::string text_at(std::uint64_t address, std::size_t limit) = 0;
};

/// Formats as CUDA's printf does. What is no valid conversion is printed as it stands.
std::string format_printf(std::string_view format, PrintfArguments& arguments);

}  // namespace gpuvp::bridge::cpu
