#pragma once

#include <span>
#include <string>
#include <string_view>

#include "platform/input/unpacked_file.h"

namespace gpuvp::platform {

/// The keys that lead to a value. An array adds none, but one that is the whole document counts as the key "".
using JsonPath = std::span<const std::string>;

class JsonVisitor {
 public:
  virtual ~JsonVisitor() = default;

  /// A string, or a number as it is written, so that no digit is lost.
  virtual void on_value(JsonPath path, std::string_view text) = 0;
  virtual void on_object_end(JsonPath path) = 0;
  virtual void on_array_start() {}
  virtual void on_array_end() {}
};

/// Reads a document of any size in constant memory, and forgives the slips that profilers are known to make.
/// Throws an InputError with the cause; the caller adds the file's name.
void read_json(UnpackedFile& file, JsonVisitor& visitor);

}  // namespace gpuvp::platform
