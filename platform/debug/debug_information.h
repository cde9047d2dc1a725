#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/cpu/registers.h"

namespace gpuvp::platform {

struct SourcePlace {
  std::string function;
  std::string file;  ///< as the compiler wrote it; empty if it is unknown
  int line = 0;
};

/// A program's unwinding tables and debug information, read by elfutils' libdw. That is loaded only now, so a run with
/// no crash does not pay for it. Where it is missing, or the program has nothing for it, the answers are empty.
class DebugInformation {
 public:
  using ReadWord = std::function<std::optional<std::uint64_t>(std::uint64_t address)>;

  DebugInformation(std::string_view image, std::uint64_t load_offset);
  ~DebugInformation();

  /// The address of the instruction that each function on the stack is at, innermost first.
  std::vector<std::uint64_t> unwind(const models::Registers& registers, const ReadWord& read, std::size_t most_frames);
  /// The functions that are inlined at `address`, innermost first, and last the one that holds them, without a name.
  std::vector<SourcePlace> places_at(std::uint64_t address) const;

 private:
  struct Reader;

  std::unique_ptr<Reader> reader_;
};

}  // namespace gpuvp::platform
