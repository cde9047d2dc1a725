#include "gpu_bridge/remote/token.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace gpuvp::bridge {
namespace {

constexpr Bytes longest_token = 1_KiB;

std::string random_token() {
  std::array<unsigned char, 32> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw Error("this machine gives no random numbers for a token");
  std::string token;
  for (const unsigned char byte : bytes) token += fmt::format("{:02x}", byte);
  return token;
}

}  // namespace

std::filesystem::path default_token_file() {
  const auto folder_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  const std::filesystem::path configuration = folder_in("XDG_CONFIG_HOME");
  return (configuration.is_absolute() ? configuration : folder_in("HOME") / ".config") / "gpuvp" / "token";
}

std::string read_token(const std::filesystem::path& file) {
  constexpr std::string_view blanks = " \t\r\n", byte_order_mark = "\ufeff";
  std::string token = read_file(file, longest_token);
  // An editor may have added any of these.
  if (token.starts_with(byte_order_mark)) token.erase(0, byte_order_mark.size());
  token.erase(token.find_last_not_of(blanks) + 1);
  token.erase(0, token.find_first_not_of(blanks));
  if (token.empty()) {
    throw InputError(
        fmt::format("{}: it holds no token. gpuvp serve makes one if the file does not exist", file.string()));
  }
  return token;
}

bool make_token_file(const std::filesystem::path& file) {
  std::error_code ignored;  // what follows fails too, and says why
  if (std::filesystem::exists(file, ignored)) return false;
  std::filesystem::create_directories(file.parent_path(), ignored);

  // By way of a draft, so that nobody reads half a token, and servers that start together agree on one.
  std::string draft = file.string() + ".XXXXXX";
  const FileDescriptor descriptor(::mkstemp(draft.data()));
  const bool made =
      descriptor && write_all(descriptor.get(), random_token() + "\n") && ::link(draft.c_str(), file.c_str()) == 0;
  const int cause = errno;
  if (descriptor) ::unlink(draft.c_str());
  if (made || cause == EEXIST) return made;
  throw InputError(fmt::format("{}: cannot make the token file: {}. Name another with --token-file", file.string(),
                               std::strerror(cause)));
}

bool is_same_token(std::string_view offered, std::string_view token) {
  std::size_t difference = offered.size() ^ token.size();
  for (std::size_t i = 0; i < offered.size() && !token.empty(); ++i) {
    difference |= static_cast<unsigned char>(offered[i] ^ token[i % token.size()]);
  }
  return difference == 0;
}

}  // namespace gpuvp::bridge
