#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gpuvp::platform {

/// Something that went wrong for a process, whether or not it then ran on.
struct Incident {
  /// In rising order of weight.
  enum class Kind : std::uint8_t {
    deliberate_stop,      ///< a kernel's assert or trap, which a program may expect and recover from
    program_error,        ///< a crash, or a kernel's bad access
    beyond_the_platform,  ///< a deadlock, the watchdog, or something unsupported
    backend_lost,
  };

  Kind kind = Kind::program_error;
  std::string text;  ///< follows `tenant "x" failed: `
};

struct ProcessEnd {
  std::optional<int> exit_code;  ///< if it exited by itself
  std::optional<int> signal;     ///< if that killed it
  std::optional<Incident> incident;
};

}  // namespace gpuvp::platform
