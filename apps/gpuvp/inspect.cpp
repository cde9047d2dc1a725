#include "apps/gpuvp/inspect.h"

#include <fmt/core.h>

#include <algorithm>

#include "apps/gpuvp/commands.h"
#include "base/utf8.h"
#include "gpu_bridge/replay/block_file.h"

namespace gpuvp::apps {

std::string shown(std::string_view name) {
  constexpr std::size_t longest = 80;
  std::string text = valid_utf8(name.substr(0, longest));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return name.size() > longest ? text + "..." : text;
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string labelled(std::string_view label, std::string_view text) { return fmt::format("  {:<12}{}\n", label, text); }

int inspect(CommandLine& line) {
  std::string file;
  bool as_json = false;
  line.argument("FILE", file, "A PyTorch profiler trace, an Nsight Systems export or a recording");
  line.flag("--json", as_json, "Print JSON");
  line.parse();

  bridge::replay::is_recording(file) ? inspect_recording(file, as_json) : inspect_trace(file, as_json);
  return exit_success;
}

}  // namespace gpuvp::apps
