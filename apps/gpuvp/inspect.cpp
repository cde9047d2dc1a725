#include "apps/gpuvp/inspect.h"

#include <fmt/core.h>

#include "apps/gpuvp/commands.h"
#include "gpu_bridge/replay/block_file.h"
#include "platform/traces/trace_file.h"

namespace gpuvp::apps {

std::string labelled(std::string_view label, std::string_view text) { return fmt::format("  {:<12}{}\n", label, text); }

int inspect(CommandLine& line) {
  std::string file;
  std::string fields;
  bool as_json = false;
  line.argument("FILE", file,
                "A PyTorch profiler trace, an Nsight Systems export, a job log, a node list or a recording");
  line.flag("--json", as_json, "Print JSON");
  line.option("--fields LIST", fields, "The fields of sacct's output, if it has no header line");
  line.examples(
      {"gpuvp inspect bert.json.gz", "gpuvp inspect sacct.txt --fields JobID,User,Submit,Elapsed,AllocTRES --json"});
  line.parse();

  if (bridge::replay::is_recording(file)) {
    inspect_recording(file, as_json);
  } else {
    platform::with_unpacked_file(file, [&](platform::UnpackedFile& opened) {
      platform::is_from_a_profiler(opened) ? inspect_trace(opened, as_json) : inspect_table(opened, fields, as_json);
    });
  }
  return exit_success;
}

}  // namespace gpuvp::apps
