#include "platform/plugins/host_build.h"

#include "base/files.h"
#include "platform/toolchain/program_cache.h"

namespace gpuvp::platform {

std::filesystem::path build_for_host(const std::filesystem::path& source, HostProduct product) {
  // The build folder is laid out as an installation is.
  const std::filesystem::path headers = executable_folder().parent_path() / "include/gpuvp";
  CompilerCall call{{GPUVP_HOST_CXX, "-std=c++20", "-O1", "-g1", "-Wall", "-I" + headers.native()}};
  if (product == HostProduct::plugin) call.command.insert(call.command.end(), {"-shared", "-fPIC"});
  call.command.insert(call.command.end(), {name_for_compiler(source), GPUVP_SYSTEMC_FLAGS});
  return build_cached(source, std::move(call));
}

}  // namespace gpuvp::platform
