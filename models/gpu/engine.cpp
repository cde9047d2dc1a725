#include "models/gpu/engine.h"

#include <cassert>
#include <utility>

#include "models/gpu/engine/dispatcher.h"

namespace gpuvp::models {

GpuEngine::GpuEngine(GpuDescription gpu, const SharingOptions& sharing, EventSink& events, const std::string& name)
    : dispatcher_(std::make_unique<Dispatcher>(std::move(gpu), sharing, events, name)) {}

GpuEngine::~GpuEngine() = default;

Context& GpuEngine::context_of(ContextId id) const {
  assert(dispatcher_->is_open(id));
  return dispatcher_->context_of(id);
}

const GpuDescription& GpuEngine::description() const { return dispatcher_->gpu(); }

ContextId GpuEngine::open_context(const SharingRequest& request, GpuClient& client) {
  return dispatcher_->open(request, client);
}

void GpuEngine::close_context(ContextId context) { dispatcher_->close(context_of(context)); }

void GpuEngine::create_stream(ContextId context, StreamId stream, StreamOptions options) {
  assert(stream != default_stream);
  context_of(context).streams.create(stream, options);
}

void GpuEngine::destroy_stream(ContextId context, StreamId stream) {
  assert(stream != default_stream);
  context_of(context).streams.destroy(stream);
}

void GpuEngine::submit(ContextId context, StreamId stream, const Operation& operation, std::uint64_t tag) {
  Context& owner = context_of(context);
  if (owner.streams.submit(stream, operation, tag, dispatcher_->take_ticket(), now())) dispatcher_->revisit(owner);
}

void GpuEngine::open_gate(ContextId context, StreamId stream) {
  context_of(context).streams.open_gate(stream);
  dispatcher_->revisit(context_of(context));
}

void GpuEngine::release_kernel(ContextId context, StreamId stream) {
  for (const std::shared_ptr<Stream>& busy : context_of(context).busy_streams) {
    if (busy->id == stream) busy->job.is_released = true;
  }
  dispatcher_->revisit(context_of(context));
}

void GpuEngine::set_deadline(ContextId context, Time due) {
  context_of(context).due = due;
  dispatcher_->revisit(context_of(context));
}

Time GpuEngine::now() const { return dispatcher_->now(); }

Time GpuEngine::next_event() const { return dispatcher_->next_call(); }

void GpuEngine::advance_to(Time time) { dispatcher_->advance_to(time); }

GpuStatistics GpuEngine::statistics() const { return dispatcher_->statistics(); }

Time GpuEngine::busy_until(Time time) const { return dispatcher_->busy_until(time); }

void GpuEngine::flush_timeline() { dispatcher_->flush_timeline(); }

}  // namespace gpuvp::models
