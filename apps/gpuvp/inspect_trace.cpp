#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "apps/gpuvp/inspect.h"
#include "base/json_writer.h"
#include "platform/traces/trace_file.h"

namespace gpuvp::apps {
namespace {

using platform::Trace;
using platform::TraceCollective;
using platform::TraceContents;
using platform::TraceOperation;
using platform::TraceStep;

constexpr std::size_t top_kernels_shown = 5;

struct KernelTotal {
  std::string_view name;
  std::uint64_t launches = 0;
  Time time{};
};

/// Of the steps that are replayed.
struct StepTotals {
  Time mean_duration{};
  KernelTotal all_kernels;
  std::vector<KernelTotal> top_kernels;
};

StepTotals add_up(const Trace& trace) {
  StepTotals totals;
  std::vector<KernelTotal> by_name(trace.names.size());
  for (const TraceStep& step : trace.steps) {
    totals.mean_duration += step.duration;
    for (const TraceOperation& operation : step.operations) {
      if (operation.kind != TraceOperation::Kind::kernel) continue;
      by_name[operation.name].name = trace.names[operation.name];
      for (KernelTotal* total : {&by_name[operation.name], &totals.all_kernels}) {
        ++total->launches;
        total->time = later_by(total->time, operation.duration);
      }
    }
  }
  totals.mean_duration /= static_cast<std::int64_t>(trace.steps.size());
  std::erase_if(by_name, [](const KernelTotal& total) { return total.launches == 0; });
  std::ranges::stable_sort(by_name, std::greater(), &KernelTotal::time);
  by_name.resize(std::min(by_name.size(), top_kernels_shown));
  totals.top_kernels = std::move(by_name);
  return totals;
}

struct CollectiveTotal {
  std::uint64_t calls = 0, of_unknown_size = 0;
  Bytes size;
};

std::map<TraceCollective::Kind, CollectiveTotal> add_up_collectives(const Trace& trace) {
  std::map<TraceCollective::Kind, CollectiveTotal> totals;
  for (const TraceCollective& collective : trace.collectives) {
    const std::size_t listed = trace.groups[collective.group].ranks.size();
    const auto size = collective.whole_size(listed > 0 ? listed : trace.world_size.value_or(trace.contents.gpus));
    CollectiveTotal& total = totals[collective.kind];
    ++total.calls;
    if (!size) ++total.of_unknown_size;
    total.size += size.value_or(Bytes{});
  }
  return totals;
}

void print_collectives(const Trace& trace) {
  if (trace.collectives.empty()) return;
  fmt::print("\n  {:>10}{:>10}  Collective, in the replayed steps\n", "Size", "Calls");
  for (const auto& [kind, total] : add_up_collectives(trace)) {
    const bool has_sizes = total.of_unknown_size < total.calls;
    fmt::print(
        "  {:>10}{:>10}  {}{}\n", has_sizes ? to_text(total.size) : "unknown", total.calls, name_of(kind),
        has_sizes && total.of_unknown_size > 0 ? fmt::format(", {} of unknown size", total.of_unknown_size) : "");
  }
}

struct CutWords {
  std::string_view for_json;
  std::string_view for_people;
};

CutWords words_for(TraceContents::Cut cut) {
  if (cut == TraceContents::Cut::at_marks) return {"marks", "cut at ProfilerStep marks"};
  if (cut == TraceContents::Cut::at_synchronizations) return {"synchronizations", "cut at device synchronisations"};
  return {"none", "the whole trace"};
}

void print_json(const Trace& trace) {
  const TraceContents& contents = trace.contents;
  const StepTotals totals = add_up(trace);
  JsonWriter json;
  json.begin_object().field("version", inspect_format_version).field("format", contents.format);
  json.field("kernels", contents.kernels).field("kernel_seconds", to_seconds(contents.kernel_time));
  json.field("copies", contents.copies).field("memsets", contents.memsets);
  json.field("graph_launches", contents.graph_launches);
  json.field("gpus", contents.gpus).field("processes", contents.processes);
  json.field("steps", contents.steps).field("cut_at", words_for(contents.cut).for_json);
  if (!trace.gpus.front().name.empty()) json.field("gpu_name", trace.gpus.front().name);
  if (trace.gpu_memory) json.field("gpu_memory_bytes", trace.gpu_memory->count);
  json.field("one_rank_of_many", trace.one_rank_of_many).field("ranks", contents.ranks);
  if (trace.rank) json.field("rank", *trace.rank);
  if (trace.world_size) json.field("world_size", *trace.world_size);

  json.key("replayed").begin_object().field("steps", trace.steps.size());
  json.field("mean_step_seconds", to_seconds(totals.mean_duration)).field("kernels", totals.all_kernels.launches);
  json.field("kernel_seconds", to_seconds(totals.all_kernels.time));
  json.field("streams", trace.streams.size()).field("threads", trace.threads).key("top_kernels").begin_array();
  for (const KernelTotal& kernel : totals.top_kernels) {
    json.begin_object().field("name", kernel.name).field("launches", kernel.launches);
    json.field("seconds", to_seconds(kernel.time)).end_object();
  }
  json.end_array().key("collectives").begin_array();
  for (const auto& [kind, total] : add_up_collectives(trace)) {
    json.begin_object().field("kind", name_of(kind)).field("calls", total.calls).field("bytes", total.size.count);
    json.field("calls_of_unknown_size", total.of_unknown_size).end_object();
  }
  json.end_array().end_object();

  json.key("unusable_events").begin_array();
  for (const auto& [reason, count] : contents.unusable_events) {
    json.begin_object().field("count", count).field("reason", reason).end_object();
  }
  json.end_array().key("notices").begin_array();
  for (const std::string& notice : trace.notices) json.value(notice);
  fmt::print("{}", json.end_array().end_object().take());
}

void print_text(std::string_view file, const Trace& trace) {
  const auto row = [](std::string_view label, std::string_view text) { fmt::print("{}", labelled(label, text)); };
  const TraceContents& contents = trace.contents;
  const StepTotals totals = add_up(trace);
  const std::string_view gpu = trace.gpus.front().name;

  fmt::print("{}: {}\n", file, contents.format);
  row("Taken on", fmt::format("{} ({})", counted(contents.gpus, "GPU", "GPUs"),
                              gpu.empty() ? "the file does not say which" : shown(gpu)));
  if (contents.ranks > 1)
    row("Ranks", fmt::format("{}; the memory, steps and tables are those of rank 0", contents.ranks));
  if (trace.rank && trace.world_size > 1U) row("Rank", fmt::format("{} of {}", *trace.rank, *trace.world_size));
  row("Kernels", fmt::format("{}, {} in all", contents.kernels, to_text(contents.kernel_time)));
  row("Other work", fmt::format("{}, {}, {}", counted(contents.copies, "copy", "copies"),
                                counted(contents.memsets, "memset", "memsets"),
                                counted(contents.graph_launches, "graph launch", "graph launches")));
  row("GPU memory", trace.gpu_memory ? to_text(*trace.gpu_memory) : "unknown: give gpu_memory in the scenario");
  row("Steps", fmt::format("{}, {}{}", contents.steps, words_for(contents.cut).for_people,
                           contents.steps > trace.steps.size() ? "; the first is dropped as warm-up" : ""));
  row("Replayed", fmt::format("{} of {} on average, with {} and {}", counted(trace.steps.size(), "step", "steps"),
                              to_text(totals.mean_duration), counted(trace.streams.size(), "stream", "streams"),
                              counted(trace.threads, "host thread", "host threads")));

  if (!totals.top_kernels.empty()) fmt::print("\n  {:>10}{:>10}  Kernel, in the replayed steps\n", "Time", "Launches");
  for (const KernelTotal& kernel : totals.top_kernels) {
    fmt::print("  {:>10}{:>10}  {}\n", to_text(kernel.time), kernel.launches, shown(kernel.name));
  }
  print_collectives(trace);
  if (!trace.notices.empty()) fmt::print("\n");
  for (const std::string& notice : trace.notices) fmt::print("notice: {}\n", notice);
}

}  // namespace

void inspect_trace(platform::UnpackedFile& file, bool as_json) {
  const Trace trace = platform::read_trace(file);
  as_json ? print_json(trace) : print_text(file.path().string(), trace);
}

}  // namespace gpuvp::apps
