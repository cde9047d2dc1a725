#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

/// The text forms of GDB's remote protocol.
namespace gpuvp::platform::gdb {

/// A packet's arguments make no sense. It is answered with an error.
class BadPacket : public std::exception {};

std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view digits);
std::uint64_t hex_number(std::string_view digits);

/// Binary data has its `#`, `$`, `*` and `}` escaped.
std::string escape(std::string_view bytes);
std::string unescape(std::string_view text);

}  // namespace gpuvp::platform::gdb
