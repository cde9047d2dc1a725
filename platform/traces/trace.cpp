#include "platform/traces/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "platform/input/unpacked_file.h"
#include "platform/traces/call_order.h"
#include "platform/traces/nccl_kernels.h"
#include "platform/traces/nsight_reader.h"
#include "platform/traces/pytorch_reader.h"
#include "platform/traces/step_builder.h"
#include "platform/traces/step_cuts.h"
#include "platform/traces/trace_file.h"
#include "platform/traces/waits.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t least_steps_with_warm_up = 3;

/// A file that users take for a trace. Its `{0}` is the file.
struct WrongFormat {
  std::string_view signature;
  std::string_view message;
};

constexpr std::string_view nsight_report =
    "it is an Nsight Systems report, whose format is closed. Export it, and use the .sqlite file:\n"
    "  nsys export --type sqlite {0}";
constexpr std::string_view sqlite_signature = "SQLite format 3";

constexpr WrongFormat wrong_formats[] = {
    {"NVIDIA Tegra Profiler Report", nsight_report},
    {"NVR",
     "it is an Nsight Compute report, which has no timeline. Take a trace with:\n"
     "  nsys profile --export=sqlite PROGRAM"},
    {sqlite_signature, "it is a gzipped SQLite file. Unpack it first:\n  gunzip {0}"},
};

bool is_json(std::string_view head) {
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && (head[first] == '{' || head[first] == '[');
}

/// Empty if the file is none of the wrong formats.
std::string_view complaint_about(const UnpackedFile& file) {
  for (const auto& [signature, message] : wrong_formats) {
    if (file.head().starts_with(signature)) return message;
  }
  // NVIDIA does not document the signature, so the name counts too.
  return file.path().extension() == ".nsys-rep" || file.path().extension() == ".qdrep" ? nsight_report : "";
}

ProfilerLog read_log(UnpackedFile& file, std::uint32_t rank) {
  if (file.head().starts_with(sqlite_signature) && !file.is_gzipped()) return read_nsight_log(file.path(), rank);
  if (is_json(file.head())) return read_pytorch_log(file);
  file.refuse_archives();
  if (const std::string_view complaint = complaint_about(file); !complaint.empty()) {
    throw InputError(fmt::format(fmt::runtime(complaint), file.path().string()));
  }
  throw InputError(
      fmt::format("{}. A trace comes from PyTorch's prof.export_chrome_trace(\"trace.json.gz\"), or from:\n"
                  "  nsys profile --trace=cuda --export=sqlite PROGRAM",
                  file.head().empty() ? "it is empty"
                                      : "it is neither a PyTorch profiler trace nor an Nsight Systems SQLite export"));
}

std::uint32_t count_busy_devices(const ProfilerLog& log) {
  std::set<std::int64_t> devices;
  for (const LoggedOperation& logged : log.operations) devices.insert(log.streams[logged.operation.stream].device);
  return devices.size();
}

void add_notices(Trace& trace) {
  for (const auto& [reason, count] : trace.contents.unusable_events) {
    trace.notices.push_back(fmt::format("cannot use {} event{} {}", count, count == 1 ? "" : "s", reason));
  }
  std::uint64_t shapeless = 0;
  for (const TraceStep& step : trace.steps) {
    shapeless += std::ranges::count_if(step.operations, [](const TraceOperation& operation) {
      return operation.kind == TraceOperation::Kind::kernel && (operation.grid[0] == 0 || operation.block[0] == 0);
    });
  }
  if (shapeless > 0) {
    trace.notices.push_back(
        fmt::format("no grid or block for {} of its kernels, so how much of the GPU they fill is unknown", shapeless));
  }
  if (trace.one_rank_of_many && trace.contents.ranks == 1) trace.notices.emplace_back(lone_rank_notice);
}

Trace make_trace(ProfilerLog log, Cutting cutting) {
  std::vector<OrderedCall> calls = order_calls(log);
  const std::vector<Wait> waits = find_waits(log, calls);
  const std::vector<StepCut> cuts = cut_steps(log, calls, cutting);
  const bool has_warm_up = cuts.size() >= least_steps_with_warm_up;
  const auto replayed = std::span(cuts).subspan(has_warm_up ? 1 : 0);
  Trace trace = build_steps(log, calls, waits, replayed);
  find_collectives(log, calls, replayed, trace);

  trace.rank = log.rank;
  trace.world_size = log.world_size;
  trace.one_rank_of_many = log.rank > 0U || log.world_size > 1U || log.contents.ranks > 1 ||
                           (trace.gpus.size() == 1 && std::ranges::any_of(log.names, is_nccl_kernel));
  trace.gpu_memory = log.gpu_memory;
  log.contents.gpus = std::max(log.contents.gpus, count_busy_devices(log));
  trace.names = std::move(log.names);
  trace.contents = std::move(log.contents);
  trace.notices = std::move(log.notices);
  add_notices(trace);
  return trace;
}

std::vector<Trace> read_ranks(UnpackedFile& file, Cutting cutting) {
  std::vector<Trace> ranks;
  do {
    ranks.push_back(make_trace(read_log(file, ranks.size()), cutting));
  } while (ranks.size() < ranks.front().contents.ranks);
  return ranks;
}

bool can_go_in_step(std::span<const Trace> ranks) {
  return std::ranges::all_of(ranks,
                             [&](const Trace& rank) { return rank.contents.steps == ranks[0].contents.steps; }) ||
         std::ranges::all_of(ranks, [](const Trace& rank) { return rank.collectives.empty(); });
}

}  // namespace

bool is_from_a_profiler(const UnpackedFile& file) { return is_json(file.head()) || !complaint_about(file).empty(); }

Trace read_trace(UnpackedFile& file) { return make_trace(read_log(file, 0), Cutting::into_steps); }

std::vector<Trace> read_traces(const std::filesystem::path& path) {
  return with_unpacked_file(path, [](UnpackedFile& file) {
    if (std::vector<Trace> ranks = read_ranks(file, Cutting::into_steps); can_go_in_step(ranks)) return ranks;
    std::vector<Trace> ranks = read_ranks(file, Cutting::whole);
    ranks.front().notices.emplace_back(
        "its ranks differ in their number of steps, so all of it is replayed as one. Profile the same whole steps in "
        "each, and mark them with ranges named ProfilerStep");
    return ranks;
  });
}

Trace read_trace(const std::filesystem::path& path) {
  return with_unpacked_file(path, [](UnpackedFile& file) { return read_trace(file); });
}

}  // namespace gpuvp::platform
