#include "models/gpu/engine.h"

#include <algorithm>
#include <cassert>
#include <utility>
#include <vector>

#include "base/scaled_time.h"
#include "models/gpu/engine/block_scheduler.h"
#include "models/gpu/engine/context.h"
#include "models/gpu/engine/copy_engines.h"
#include "models/gpu/engine/ledger.h"
#include "models/gpu/sharing/policy.h"
#include "models/gpu/timing/transfers.h"

namespace gpuvp::models {
namespace {

bool is_gate(const Job& job) { return std::holds_alternative<GateOperation>(job.operation); }

}  // namespace

/// Takes each operation from its stream, through the policy, to the SMs or a copy engine.
class GpuEngine::Parts {
 public:
  Parts(GpuDescription description, const SharingOptions& options, EventSink& events, const std::string& name)
      : gpu(std::move(description)),
        sharing(options),
        policy(find_policy(sharing.policy).make(gpu, sharing)),
        blocks(gpu),
        copies(gpu, events, name),
        ledger(events, name) {}

  Context& context_of(ContextId id) {
    assert(static_cast<std::size_t>(id) < contexts.size() && contexts[static_cast<std::size_t>(id)]);
    return *contexts[static_cast<std::size_t>(id)];
  }

  /// Handles all that happens at `now`.
  void step();
  void close(Context& context);
  void report_started_jobs(const Context& context);

  GpuDescription gpu;
  SharingOptions sharing;
  std::unique_ptr<SharingPolicy> policy;
  BlockScheduler blocks;
  CopyEngines copies;
  Ledger ledger;
  std::vector<std::unique_ptr<Context>> contexts;  ///< by id; null once closed
  std::vector<Contender> contenders;               ///< the open ones
  std::uint64_t tickets = 0;
  Time now{};
  Time next_event = never;
  bool contenders_changed = false;

 private:
  void complete(Job& job);
  void take_ready_jobs(Context& context);
  void prepare(Job& job);
  void describe(const Context& context, Contender& contender) const;
  void start_jobs(Context& context, Contender& contender);
  Activity activity_of(const Context& context, const Contender& contender) const;
  ContextId turn_is_with(const Context& context) const;

  std::vector<Job*> ended_;
  Decision decision_;
  ContextId previous_holder_{};
};

void GpuEngine::Parts::step() {
  blocks.advance_to(now, ended_);
  copies.advance_to(now, ended_);
  for (Job* job : ended_) complete(*job);
  ended_.clear();

  for (Contender& contender : contenders) {
    Context& context = context_of(contender.id);
    if (!context.may_have_ready) continue;
    take_ready_jobs(context);
    describe(context, contender);
    contenders_changed = true;
  }
  if (std::exchange(contenders_changed, false) || now >= decision_.wake) {
    for (Contender& contender : contenders) contender.footprint = blocks.share_of(context_of(contender.id).started);
    const std::optional<ContextId> holder = decision_.holder;
    decision_ = policy->decide(now, contenders);
    if (holder && holder != decision_.holder) previous_holder_ = *holder;
  }

  next_event = decision_.wake;
  for (Contender& contender : contenders) start_jobs(context_of(contender.id), contender);
  blocks.dispatch();
  copies.dispatch();
  next_event = std::min({next_event, blocks.next_event(), copies.next_event()});

  bool busy = false;
  for (const Contender& contender : contenders) {
    const Activity activity = activity_of(context_of(contender.id), contender);
    ledger.set_activity(contender.id, activity, now);
    busy = busy || activity.kind == Activity::Kind::running;
  }
  ledger.set_gpu(busy, blocks.occupancy(), decision_, now);
}

void GpuEngine::Parts::complete(Job& job) {
  Context& context = *job.context;
  Stream& stream = *job.stream;
  if (job.started != never) {
    ledger.count_completed(job);
    ledger.report(job, now);
    stream.last_end = now;
  }
  context.streams.complete(stream);
  context.may_have_ready = true;
  context.client->operation_completed(stream.id, job.tag);
  std::erase_if(context.busy_streams, [&](const auto& busy) { return busy.get() == &stream; });
}

void GpuEngine::Parts::take_ready_jobs(Context& context) {
  std::vector<std::shared_ptr<Stream>>& busy = context.busy_streams;
  while (std::exchange(context.may_have_ready, false)) {
    while (std::shared_ptr<Stream> stream = context.streams.take_ready()) {
      Job& job = stream->job;
      job.context = &context;
      const auto later = std::ranges::find_if(busy, [&](const auto& other) { return other->job.ticket > job.ticket; });
      busy.insert(later, std::move(stream));
      prepare(job);
    }
    const auto opened = [](const auto& stream) { return stream->open_gates > 0 && is_gate(stream->job); };
    if (const auto gate = std::ranges::find_if(busy, opened); gate != busy.end()) {
      --(*gate)->open_gates;
      complete((*gate)->job);
    }
  }
}

/// Tells the client that the job's dependencies are met, and finds its cost. One that takes no time completes here.
void GpuEngine::Parts::prepare(Job& job) {
  GpuClient& client = *job.context->client;
  if (std::holds_alternative<KernelOperation>(job.operation)) {
    job.cost = client.kernel_ready(job.stream->id, job.tag);
    job.on_sms = true;
  } else {
    client.operation_ready(job.stream->id, job.tag);
    if (const auto* copy = std::get_if<CopyOperation>(&job.operation)) {
      job.cost = cost_of(gpu, *copy);
      job.on_sms = copy->direction == CopyDirection::on_device;
    } else if (const auto* fill = std::get_if<FillOperation>(&job.operation)) {
      job.cost = cost_of(gpu, *fill);
      job.on_sms = true;
    } else {
      if (!is_gate(job)) complete(job);
      return;
    }
  }
  job.ready = now;
  job.earliest_start = later_by(job.earliest_start, gpu.launch_latency);
  if (const std::optional<Time> last_end = job.stream->last_end) {
    const Time gap = scaled(job.cost.gap.value_or(gpu.kernel_gap), blocks.gap_stretch(*job.context));
    job.earliest_start = std::max(job.earliest_start, later_by(*last_end, gap));
  }
}

void GpuEngine::Parts::describe(const Context& context, Contender& contender) const {
  const bool wanted_gpu = contender.wants_gpu();
  contender.waiting = contender.admitted = 0;
  for (const auto& stream : context.busy_streams) {
    const Job& job = stream->job;
    if (!job.on_sms) continue;
    if (job.phase != Job::Phase::waiting) {
      ++contender.admitted;
    } else if (contender.waiting++ == 0) {
      contender.first_ticket = job.ticket;
      contender.waiting_since = job.ready;
    }
  }
  if (context.due) {
    contender.due = *context.due;
  } else if (contender.request.deadline && !wanted_gpu) {
    // A program marks no requests, so each burst of kernels is one.
    contender.due = later_by(now, *contender.request.deadline);
  }
}

void GpuEngine::Parts::start_jobs(Context& context, Contender& contender) {
  const Grant& grant = context.grant = contender.grant;
  for (const auto& stream : context.busy_streams) {
    Job& job = stream->job;
    if (job.phase == Job::Phase::waiting) {
      if (is_gate(job) || (job.on_sms ? contender.admitted >= grant.kernel_limit : !grant.may_copy)) continue;
      job.phase = Job::Phase::launching;
      if (job.on_sms) {
        job.earliest_start = std::max(job.earliest_start, later_by(now, grant.start_delay));
        --contender.waiting;
        ++contender.admitted;
        if (contender.waiting > 0) describe(context, contender);
      }
    }
    if (job.phase != Job::Phase::launching) continue;
    if (job.earliest_start > now) {
      next_event = std::min(next_event, job.earliest_start);
      continue;
    }
    job.phase = Job::Phase::queued;
    job.on_sms ? blocks.add(job) : copies.add(job);
  }
}

Activity GpuEngine::Parts::activity_of(const Context& context, const Contender& contender) const {
  using enum Activity::Kind;
  if (context.running_kernels > 0) return {running};
  if (context.running_copies > 0) return {copying};
  Activity activity;
  for (const auto& stream : context.busy_streams) {
    const Job& job = stream->job;
    if (is_gate(job)) continue;
    if (job.phase == Job::Phase::launching) {
      activity = {launching};
    } else if (job.phase == Job::Phase::waiting) {
      // Behind an admitted kernel of its own, it waits for nobody else.
      if (contender.admitted == 0) return {waiting, WaitCause::turn, turn_is_with(context)};
    } else if (!job.on_sms) {
      return {waiting, WaitCause::copy_engine, copies.obstacle_to(job)};
    } else if (context.grant.may_run) {
      return {waiting, WaitCause::sms, blocks.obstacle_to(context)};
    } else {
      return {waiting, decision_.switching ? WaitCause::context_switch : WaitCause::turn, turn_is_with(context)};
    }
  }
  return activity;
}

ContextId GpuEngine::Parts::turn_is_with(const Context& context) const {
  if (decision_.holder && decision_.holder != context.id) return *decision_.holder;
  if (decision_.switching) return previous_holder_;
  for (const Contender& other : contenders) {
    if (other.id != context.id && other.admitted > 0) return other.id;
  }
  return context.id;
}

void GpuEngine::Parts::report_started_jobs(const Context& context) {
  for (const auto& stream : context.busy_streams) {
    if (stream->job.started < now) ledger.report(stream->job, now);
  }
}

void GpuEngine::Parts::close(Context& context) {
  blocks.advance_to(now, ended_);
  copies.advance_to(now, ended_);
  std::erase_if(ended_, [&](const Job* job) { return job->context == &context; });
  report_started_jobs(context);
  blocks.remove_all_of(context);
  copies.remove_all_of(context);
  ledger.set_activity(context.id, {Activity::Kind::closed}, now);
  std::erase_if(contenders, [&](const Contender& contender) { return contender.id == context.id; });
  contexts[static_cast<std::size_t>(context.id)].reset();
  contenders_changed = true;
  next_event = now;
}

GpuEngine::GpuEngine(GpuDescription gpu, const SharingOptions& sharing, EventSink& events, const std::string& name)
    : parts_(std::make_unique<Parts>(std::move(gpu), sharing, events, name)) {}

GpuEngine::~GpuEngine() = default;

const GpuDescription& GpuEngine::description() const { return parts_->gpu; }

ContextId GpuEngine::open_context(const SharingRequest& request, GpuClient& client) {
  Parts& parts = *parts_;
  const auto id = static_cast<ContextId>(parts.contexts.size());
  const Partition partition = partition_of(parts.gpu, parts.sharing, request);
  parts.contexts.push_back(std::make_unique<Context>(Context{id, parts.ledger.open(request.tenant, parts.now), &client,
                                                             partition, Streams(parts.gpu.hardware_queues)}));
  parts.contenders.push_back({.id = id, .request = request});
  parts.contenders_changed = true;
  parts.next_event = parts.now;
  return id;
}

void GpuEngine::close_context(ContextId context) { parts_->close(parts_->context_of(context)); }

void GpuEngine::create_stream(ContextId context, StreamId stream, StreamOptions options) {
  assert(stream != default_stream);
  parts_->context_of(context).streams.create(stream, options);
}

void GpuEngine::destroy_stream(ContextId context, StreamId stream) {
  assert(stream != default_stream);
  parts_->context_of(context).streams.destroy(stream);
}

bool GpuEngine::has_stream(ContextId context, StreamId stream) const {
  return parts_->context_of(context).streams.has(stream);
}

std::uint64_t GpuEngine::submit(ContextId context, StreamId stream, const Operation& operation, std::uint64_t tag) {
  Context& owner = parts_->context_of(context);
  if (owner.streams.submit(stream, operation, tag, parts_->tickets++, parts_->now)) {
    owner.may_have_ready = true;
    parts_->next_event = parts_->now;
  }
  return owner.streams.at(stream).submitted;
}

void GpuEngine::open_gate(ContextId context, StreamId stream) {
  Context& owner = parts_->context_of(context);
  owner.streams.open_gate(stream);
  owner.may_have_ready = true;
  parts_->next_event = parts_->now;
}

void GpuEngine::set_deadline(ContextId context, Time due) {
  Context& owner = parts_->context_of(context);
  owner.due = due;
  owner.may_have_ready = true;
  parts_->next_event = parts_->now;
}

Time GpuEngine::now() const { return parts_->now; }

Time GpuEngine::next_event() const { return parts_->next_event; }

void GpuEngine::advance_to(Time time) {
  assert(time >= parts_->now);
  while (parts_->next_event <= time && parts_->next_event != never) {
    parts_->now = parts_->next_event;
    parts_->step();
  }
  parts_->now = time;
}

GpuStatistics GpuEngine::statistics() const { return parts_->ledger.statistics(parts_->now); }

void GpuEngine::flush_timeline() {
  for (const Contender& contender : parts_->contenders) parts_->report_started_jobs(parts_->context_of(contender.id));
  parts_->copies.flush_timeline(parts_->now);
  parts_->ledger.report_slice(parts_->now);
}

}  // namespace gpuvp::models
