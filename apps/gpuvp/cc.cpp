#include <fmt/core.h>

#include "apps/gpuvp/commands.h"
#include "platform/toolchain/toolchain.h"

namespace gpuvp::apps {
namespace {

constexpr char usage[] = R"(Builds a program for the simulated cores.
Usage: gpuvp cc ARGUMENTS

The arguments are those of nvcc or of g++, for CUDA, C++ and C.

Examples:
  gpuvp cc -O2 saxpy.cu -o saxpy
  make NVCC="gpuvp cc" CXX="gpuvp cc" CC="gpuvp cc"
)";

}  // namespace

int cc(CommandLine& line) {
  const std::vector<std::string>& arguments = line.words();
  if (arguments.empty()) {
    fmt::print(stderr, usage);
    return exit_bad_input;
  }
  if (arguments.front() == "--help" || arguments.front() == "-h") {
    fmt::print(usage);
    return exit_success;
  }
  return platform::run_compiler(arguments);
}

}  // namespace gpuvp::apps
