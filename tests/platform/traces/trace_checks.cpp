#include "tests/platform/traces/trace_checks.h"

#include <fmt/core.h>

#include <vector>

#include "base/files.h"

namespace gpuvp::tests {
namespace {

using platform::Trace;
using platform::TraceCall;
using platform::TraceStep;
using Kind = TraceCall::Kind;

std::string word_for(const Trace& trace, const TraceStep& step, const TraceCall& call) {
  const std::uint32_t stream = trace.streams.at(call.stream).number;
  switch (call.kind) {
    case Kind::submit:
      return fmt::format("{}@{}{}", trace.names.at(step.operations.at(call.operation).name), stream,
                         call.blocking ? "!" : "");
    case Kind::graph_launch:
      return "graph";
    case Kind::record_event:
      return fmt::format("record{}@{}", call.event, stream);
    case Kind::wait_event:
      return fmt::format("wait{}@{}", call.event, stream);
    case Kind::synchronize_stream:
      return fmt::format("sync@{}", stream);
    case Kind::synchronize_event:
      return fmt::format("sync{}", call.event);
    case Kind::synchronize_device:
      return "sync";
  }
  return {};
}

std::string broken_timing(const Trace& trace, const TraceStep& step) {
  std::vector<Time> thread_free(trace.threads);
  Time latest_start{};
  for (const TraceCall& call : step.calls) {
    if (call.start < std::exchange(latest_start, call.start)) return "calls are not by start";
    if (call.duration < Time{} || call.start + call.duration > step.duration) return "a call leaves its step";
    if (call.start < std::exchange(thread_free.at(call.thread), call.start + call.duration)) return "calls overlap";
  }
  return {};
}

std::string broken_order(const Trace& trace, const TraceStep& step) {
  std::vector<Time> stream_start(trace.streams.size(), Time::min());
  std::vector<int> records(step.events);
  std::size_t submitted = 0;
  for (const TraceCall& call : step.calls) {
    if (trace.streams.at(call.stream).gpu >= trace.gpus.size()) return "a stream has no GPU";
    if (call.kind == Kind::record_event) ++records.at(call.event);
    const bool waits = call.kind == Kind::wait_event || call.kind == Kind::synchronize_event;
    if (waits && records.at(call.event) != 1) return "an event is not recorded once before its wait";
    if (call.kind != Kind::submit) continue;
    const platform::TraceOperation& operation = step.operations.at(call.operation);
    if (call.operation != submitted++ || operation.stream != call.stream) return "a call has the wrong operation";
    if (operation.start < std::exchange(stream_start[call.stream], operation.start)) return "a stream is out of order";
  }
  return submitted > 0 && submitted == step.operations.size() ? "" : "not every operation is submitted";
}

}  // namespace

std::string outline(const Trace& trace, std::size_t step) {
  std::string text;
  for (const TraceCall& call : trace.steps.at(step).calls) {
    text += (text.empty() ? "" : " ") + word_for(trace, trace.steps[step], call);
  }
  return text;
}

testing::AssertionResult keeps_promises(const Trace& trace) {
  if (trace.steps.empty()) return testing::AssertionFailure() << "there is no step";
  for (const TraceStep& step : trace.steps) {
    const std::string broken = broken_timing(trace, step) + broken_order(trace, step);
    if (!broken.empty()) return testing::AssertionFailure() << broken;
  }
  return testing::AssertionSuccess();
}

std::string notices_of(const Trace& trace) {
  std::string text;
  for (const std::string& notice : trace.notices) text += notice + "\n";
  return text;
}

Trace read_trace_text(std::string_view bytes) {
  const TemporaryFolder folder;
  replace_file(folder.path() / "trace.json", bytes);
  Trace trace = platform::read_trace(folder.path() / "trace.json");
  EXPECT_TRUE(keeps_promises(trace));
  return trace;
}

TraceText& TraceText::event(std::string_view category, std::string_view name, double start, double duration,
                            std::string_view args, int thread) {
  events.push_back(fmt::format(
      R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 0, "tid": {}, "ts": {}, "dur": {}, "args": {{{}}}}})", category,
      name, thread, start, duration, args));
  return *this;
}

TraceText& TraceText::call(std::string_view function, double start, double duration, int thread) {
  return event("cuda_runtime", function, start, duration, fmt::format(R"("correlation": {})", ++correlation_), thread);
}

TraceText& TraceText::work(std::string_view category, std::string_view name, int stream, double start, double duration,
                           std::string_view args) {
  return event(category, name, start, duration,
               fmt::format(R"("stream": {}, "correlation": {}, {})", stream, correlation_, args));
}

TraceText& TraceText::kernel(std::string_view name, int stream, double start, double duration) {
  return work("kernel", name, stream, start, duration);
}

TraceText& TraceText::sync_record(int stream, int awaited_stream, int awaited_record) {
  return event("cuda_sync", "Sync", 0, 0,
               fmt::format(R"("stream": {}, "correlation": {}, "wait_on_stream": {}, )"
                           R"("wait_on_cuda_event_record_corr_id": {})",
                           stream, correlation_, awaited_stream, awaited_record));
}

TraceText& TraceText::launch(std::string_view name, int stream, double call_start, double start, double duration) {
  return call("cudaLaunchKernel", call_start).kernel(name, stream, start, duration);
}

TraceText& TraceText::mark(int step, double start, double duration) {
  return event("user_annotation", fmt::format("ProfilerStep#{}", step), start, duration);
}

TraceText& TraceText::lose_call() {
  ++correlation_;
  return *this;
}

std::string TraceText::json(std::string_view header) const {
  std::string list;
  for (const std::string& event : events) list += (list.empty() ? "" : ",\n") + event;
  return fmt::format("{{{}\n\"traceEvents\": [\n{}\n]}}\n", header, list);
}

}  // namespace gpuvp::tests
