#include <fmt/core.h>

#include "apps/gpuvp/inspect.h"
#include "base/json_writer.h"
#include "gpu_bridge/replay/recording.h"

namespace gpuvp::apps {
namespace {

using bridge::replay::ProcessTotals;
using bridge::replay::Recording;

void print_json(const Recording& recording) {
  const bridge::replay::Index& index = recording.index();
  const bool has_times = index.backend == "cuda";
  JsonWriter json;
  json.begin_object()
      .field("version", inspect_format_version)
      .field("format", "gpuvp recording")
      .field("backend", index.backend);
  if (has_times) json.field("gpu_name", index.card);

  std::uint64_t kernels = 0;
  Time kernel_time{};
  json.key("processes").begin_array();
  for (const auto& [owner, process] : index.processes) {
    const ProcessTotals totals = add_up(recording, process);
    json.begin_object().field("tenant", owner.tenant).field("rank", owner.rank).field("streams", totals.streams);
    json.field("kernels", totals.kernels);
    if (has_times) json.field("kernel_seconds", to_seconds(totals.measured));
    json.field("copies", totals.copies).field("memsets", totals.fills).field("failures", totals.failures);
    json.field("uploaded_bytes", totals.uploaded.count).field("downloaded_bytes", totals.downloaded.count).end_object();
    kernels += totals.kernels;
    kernel_time = later_by(kernel_time, totals.measured);
  }
  json.end_array().field("kernels", kernels);
  if (has_times) json.field("kernel_seconds", to_seconds(kernel_time));
  fmt::print("{}", json.end_object().take());
}

void print_text(const Recording& recording) {
  const bridge::replay::Index& index = recording.index();
  const bool has_times = index.backend == "cuda";
  std::string text = fmt::format("{}: gpuvp recording, made on {}\n", recording.file().name(),
                                 has_times ? shown(index.card) : "the cpu back end");
  if (index.processes.empty()) text += "  No tenant used a GPU.\n";
  for (const auto& [owner, process] : index.processes) {
    const ProcessTotals totals = add_up(recording, process);
    text += fmt::format("\n  Tenant \"{}\"{}, on {}\n", shown(owner.tenant),
                        owner.rank == 0 ? "" : fmt::format(", rank {}", owner.rank),
                        counted(totals.streams, "stream", "streams"));
    text += labelled("Kernels", has_times ? fmt::format("{}, {} in all", totals.kernels, to_text(totals.measured))
                                          : std::to_string(totals.kernels));
    text += labelled("Other work", fmt::format("{} ({} to the GPU, {} back), {}",
                                               counted(totals.copies, "copy", "copies"), to_text(totals.uploaded),
                                               to_text(totals.downloaded), counted(totals.fills, "memset", "memsets")));
    if (totals.failures > 0)
      text += labelled("Failed", counted(totals.failures, "operation", "operations") + ", which a replay fails too");
  }
  fmt::print("{}", text);
}

}  // namespace

void inspect_recording(const std::string& file, bool as_json) {
  const Recording recording(file);
  as_json ? print_json(recording) : print_text(recording);
}

}  // namespace gpuvp::apps
