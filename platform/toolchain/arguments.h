#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::platform {

/// One option of nvcc or g++ with its value, or one input file.
struct Argument {
  enum class Kind : std::uint8_t {
    input,
    nvcc_only,
    other,  ///< both compilers take it, or only g++ does
  };

  Kind kind = Kind::other;
  std::string name;  ///< in its short form, such as "-arch" for "--gpu-architecture=sm_80"; or the file
  std::string value;
  std::vector<std::string> words;  ///< as given
};

std::vector<Argument> parse_compiler_arguments(std::span<const std::string> words);

}  // namespace gpuvp::platform
