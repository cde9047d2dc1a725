#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/event_sink.h"
#include "base/units.h"
#include "models/gpu/description.h"
#include "models/gpu/operation.h"
#include "models/gpu/sharing/sharing.h"
#include "models/gpu/statistics.h"

namespace gpuvp::models {

struct Context;
class Dispatcher;

/// Decides when each operation on one GPU starts and ends. docs/sharing.md describes the model.
///
/// Every call takes effect at `now`, so call `advance_to` first, and ask `next_event` again afterwards.
/// Clients are called only from within `advance_to`. An unknown context or stream is the caller's mistake.
class GpuEngine {
 public:
  /// `name`, such as "GPU 0", heads its rows in the timeline.
  GpuEngine(GpuDescription gpu, const SharingOptions& sharing, EventSink& events, const std::string& name);
  ~GpuEngine();

  const GpuDescription& description() const;

  ContextId open_context(const SharingRequest& request, GpuClient& client);
  /// Drops whatever the context has in flight. Its client is not called again.
  void close_context(ContextId context);

  /// A stream's count of operations starts at zero.
  void create_stream(ContextId context, StreamId stream, StreamOptions options);
  /// Its operations still complete, and its gates can still be opened until the id is used again.
  void destroy_stream(ContextId context, StreamId stream);

  void submit(ContextId context, StreamId stream, const Operation& operation, std::uint64_t tag);
  /// Opens the stream's oldest gate that is still shut, whether or not the stream has reached it.
  void open_gate(ContextId context, StreamId stream);
  /// Lets the stream's open-ended kernel end, as soon as it is on the SMs.
  void release_kernel(ContextId context, StreamId stream);
  /// When the request that the context now works on is due; `never` for none.
  void set_deadline(ContextId context, Time due);

  Time now() const;
  /// When to call `advance_to` next, which may be `now`: no client is called sooner. `never` if nothing will happen.
  Time next_event() const;
  /// Handles every event up to and including `time`.
  void advance_to(Time time);

  GpuStatistics statistics() const;
  /// How long it has had a kernel running by `time`, which is at most `next_event()`.
  Time busy_until(Time time) const;
  /// Ends the timeline's unfinished spans at `now`, for a run that stops with work in flight.
  void flush_timeline();

 private:
  Context& context_of(ContextId id) const;

  std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace gpuvp::models
