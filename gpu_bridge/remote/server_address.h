#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuvp::bridge {

struct ServerAddress {
  std::string host;  ///< a name, or an IPv4 or IPv6 address
  std::uint16_t port = 0;

  bool operator==(const ServerAddress&) const = default;
  /// "gpu1:7460" or "[::1]:7460".
  std::string text() const;
};

/// Reads what `text` writes. Throws an InputError with the cause; the caller adds the place.
ServerAddress parse_server_address(std::string_view text);

}  // namespace gpuvp::bridge
