#include "gpu_bridge/remote/server_address.h"

#include <fmt/core.h>

#include <charconv>

#include "base/error.h"

namespace gpuvp::bridge {

std::string ServerAddress::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

ServerAddress parse_server_address(std::string_view text) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("\"{}\" {}. Write HOST:PORT, such as localhost:7460 or [::1]:7460", text, cause));
  };
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) throw refusal("has no port");
  std::string_view host = text.substr(0, colon);
  const bool in_brackets = host.starts_with('[') && host.ends_with(']');
  if (in_brackets) host = host.substr(1, host.size() - 2);
  if (host.empty()) throw refusal("has no host");
  if (host.find_first_of(in_brackets ? "[]/@ " : "[]/@ :") != std::string_view::npos) throw refusal("is no address");

  ServerAddress address{std::string(host)};
  const std::string_view port = text.substr(colon + 1);
  const auto [end, error] = std::from_chars(port.begin(), port.end(), address.port);
  if (error != std::errc() || end != port.end()) throw refusal("has a port that is no number up to 65535");
  return address;
}

}  // namespace gpuvp::bridge
