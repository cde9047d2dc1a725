#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge {

[[noreturn]] inline void throw_damaged(const std::string& cause) {
  throw RequestError("the program's device code is damaged: " + cause + ". Build it again: gpuvp cc -O2 FILE.cu");
}

/// Bytes of a binary format that cannot be trusted. Reading outside them throws a RequestError.
class BoundedBytes {
 public:
  /// `what` names them in that error.
  BoundedBytes(std::string_view bytes, const char* what) : bytes_(bytes), what_(what) {}

  std::uint64_t size() const { return bytes_.size(); }
  std::string_view view() const { return bytes_; }

  BoundedBytes part(std::uint64_t offset, std::uint64_t count) const {
    if (offset > size() || count > size() - offset) throw_damaged(std::string(what_) + " is cut short");
    return {bytes_.substr(offset, count), what_};
  }
  BoundedBytes from(std::uint64_t offset) const { return part(offset, size() - offset); }

  template <class Value>
  Value get(std::uint64_t offset) const {
    Value value;
    std::memcpy(&value, part(offset, sizeof value).bytes_.data(), sizeof value);
    return value;
  }

 private:
  std::string_view bytes_;
  const char* what_;
};

}  // namespace gpuvp::bridge
