#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "platform/traces/trace.h"

namespace gpuvp::tests {

/// A step's calls in one line, with streams by their numbers in the file: "a@7 record0@7 wait0@9 b@9 sync".
/// An operation is its name, with ! if it blocks the host. The host waits in "sync", "sync@STREAM" and "syncEVENT".
std::string outline(const platform::Trace& trace, std::size_t step = 0);

/// All that trace.h promises to the player.
testing::AssertionResult keeps_promises(const platform::Trace& trace);

/// One line each.
std::string notices_of(const platform::Trace& trace);

/// Reads a file named trace.json that holds `bytes`, and checks the promises.
platform::Trace read_trace_text(std::string_view bytes);

/// Writes the events of a PyTorch profiler trace. Times are in microseconds.
class TraceText {
 public:
  /// `args` are members of an object. The event is on the row of `thread`.
  TraceText& event(std::string_view category, std::string_view name, double start, double duration,
                   std::string_view args = {}, int thread = 1);
  /// Has a correlation of its own, which the next functions use.
  TraceText& call(std::string_view function, double start, double duration = 1, int thread = 1);
  TraceText& work(std::string_view category, std::string_view name, int stream, double start, double duration,
                  std::string_view args = R"("grid": [4, 1, 1], "block": [32, 1, 1], "bytes": 64)");
  TraceText& kernel(std::string_view name, int stream, double start, double duration);
  /// What the profiler adds with enable_cuda_sync_events.
  TraceText& sync_record(int stream, int awaited_stream = -1, int awaited_record = -1);
  TraceText& launch(std::string_view name, int stream, double call_start, double start, double duration);
  TraceText& mark(int step, double start, double duration);

  int correlation() const { return correlation_; }
  /// Lets the next work have no launch record.
  TraceText& lose_call();

  /// `header` has members to put before the events, each with its comma.
  std::string json(std::string_view header = {}) const;
  platform::Trace read(std::string_view header = {}) const { return read_trace_text(json(header)); }

  std::vector<std::string> events;

 private:
  int correlation_ = 0;
};

}  // namespace gpuvp::tests
