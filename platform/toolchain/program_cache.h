#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "platform/toolchain/compiler_call.h"

namespace gpuvp::platform {

/// A cached build runs in its source's folder. So its product is the same however the source was named, and holds no
/// path in __FILE__.
inline std::string name_for_compiler(const std::filesystem::path& source) {
  const std::string name = source.filename();
  return name.starts_with('-') ? "./" + name : name;
}

/// What `call` makes of `source`, as `build_program` describes. It is built anew if a file that the compiler read has
/// changed, or the compiler, or one of the other `tools` and `libraries` that the call uses.
std::filesystem::path build_cached(const std::filesystem::path& source, CompilerCall call,
                                   std::span<const std::filesystem::path> tools = {},
                                   std::span<const std::filesystem::path> libraries = {});

}  // namespace gpuvp::platform
