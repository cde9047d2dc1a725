#include "models/gpu/engine/dispatcher.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "base/error.h"
#include "base/scaled_time.h"
#include "models/gpu/timing/transfers.h"

namespace gpuvp::models {
namespace {

bool is_gate(const Job& job) { return std::holds_alternative<GateOperation>(job.operation); }

}  // namespace

Dispatcher::Dispatcher(GpuDescription gpu, const SharingOptions& sharing, EventSink& events, const std::string& name)
    : gpu_(std::move(gpu)),
      sharing_(sharing),
      policy_(find_policy(sharing).make(gpu_, sharing)),
      blocks_(gpu_),
      copies_(gpu_, events, name),
      ledger_(events, name) {}

bool Dispatcher::is_open(ContextId id) const {
  return static_cast<std::size_t>(id) < contexts_.size() && contexts_[static_cast<std::size_t>(id)];
}

ContextId Dispatcher::open(const SharingRequest& request, GpuClient& client) {
  const auto id = static_cast<ContextId>(contexts_.size());
  const Partition partition = partition_of(gpu_, sharing_, request);
  contexts_.push_back(std::make_unique<Context>(
      Context{id, ledger_.open(request.tenant, now_), &client, partition, Streams(gpu_.hardware_queues)}));
  contenders_.push_back({.id = id, .request = request});
  revisit(context_of(id));
  return id;
}

void Dispatcher::close(Context& context) {
  blocks_.advance_to(now_, ended_);
  copies_.advance_to(now_, ended_);
  std::erase_if(ended_, [&](const Job* job) { return job->context == &context; });
  report_started_jobs(context);
  blocks_.remove_all_of(context);
  copies_.remove_all_of(context);
  ledger_.set_activity(context.id, {Activity::Kind::closed}, now_);
  std::erase_if(contenders_, [&](const Contender& contender) { return contender.id == context.id; });
  contexts_[static_cast<std::size_t>(context.id)].reset();
  contenders_changed_ = true;
  next_step_ = next_call_ = now_;
}

void Dispatcher::revisit(Context& context) {
  context.may_have_ready = true;
  next_step_ = next_call_ = now_;
}

void Dispatcher::advance_to(Time time) {
  assert(time >= now_);
  while (next_step_ <= time && next_step_ != never) {
    now_ = next_step_;
    step();
  }
  now_ = time;
}

void Dispatcher::step() {
  blocks_.advance_to(now_, ended_);
  copies_.advance_to(now_, ended_);
  for (Job* job : ended_) complete(*job);
  ended_.clear();

  for (Contender& contender : contenders_) {
    Context& context = context_of(contender.id);
    if (!context.may_have_ready) continue;
    take_ready_jobs(context);
    describe(context, contender);
    contenders_changed_ = true;
  }
  if (std::exchange(contenders_changed_, false) || now_ >= decision_.wake) consult_policy();

  next_step_ = next_call_ = decision_.wake;
  for (Contender& contender : contenders_) start_jobs(context_of(contender.id), contender);
  blocks_.dispatch();
  copies_.dispatch();
  next_step_ = std::min({next_step_, blocks_.next_event(), copies_.next_event()});
  next_call_ = std::max(next_step_, std::min(next_call_, copies_.next_event()));
  keep_accounts();
}

void Dispatcher::complete(Job& job) {
  Context& context = *job.context;
  Stream& stream = *job.stream;
  if (job.started != never) {
    ledger_.count_completed(job, now_);
    ledger_.report(job, now_);
    stream.last_end = now_;
    stream.last_channel = channel_of(job.operation);
  } else if (std::holds_alternative<WaitOperation>(job.operation) && job.earliest_start < now_ &&
             stream.last_end != now_) {
    // Word from another stream takes a gap of its own. On an H100, two kernels are 1.6us apart across an event.
    stream.last_end = later_by(now_, gpu_.kernel_gap);
    stream.last_channel = Channel::compute;
  }
  context.streams.complete(stream);
  context.may_have_ready = true;
  context.client->operation_completed(stream.id, job.tag);
  std::erase_if(context.busy_streams, [&](const auto& busy) { return busy.get() == &stream; });
}

void Dispatcher::take_ready_jobs(Context& context) {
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
void Dispatcher::prepare(Job& job) {
  GpuClient& client = *job.context->client;
  if (std::holds_alternative<KernelOperation>(job.operation)) {
    job.cost = client.kernel_ready(job.stream->id, job.tag);
    job.on_sms = true;
  } else {
    client.operation_ready(job.stream->id, job.tag);
    if (const auto* copy = std::get_if<CopyOperation>(&job.operation)) {
      job.cost = cost_of(gpu_, *copy);
      job.on_sms = copy->direction == CopyDirection::on_device;
    } else if (const auto* fill = std::get_if<FillOperation>(&job.operation)) {
      job.cost = cost_of(gpu_, *fill);
      job.on_sms = true;
    } else {
      if (!is_gate(job)) complete(job);
      return;
    }
  }
  job.ready = now_;
  job.earliest_start = later_by(job.earliest_start, gpu_.launch_latency);
  if (const std::optional<Time> last_end = job.stream->last_end) {
    const Time gap = scaled(job.cost.gap.value_or(gpu_.kernel_gap), blocks_.gap_stretch(*job.context));
    const Time handover = handover_time(gpu_, job.stream->last_channel, channel_of(job.operation));
    job.earliest_start = std::max(job.earliest_start, later_by(later_by(*last_end, gap), handover));
  }
}

void Dispatcher::describe(const Context& context, Contender& contender) const {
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
    contender.due = later_by(now_, *contender.request.deadline);
  }
}

/// A slip in a user's policy would otherwise hang the run, or crash it.
void Dispatcher::check_decision() const {
  const auto fail = [&](const std::string& slip) { throw Error("the policy \"" + sharing_.policy + "\" " + slip); };
  if (decision_.wake <= now_)
    fail("asked at " + to_text(now_) + " to be woken no later than that. Ask for a later time");
  if (decision_.holder && static_cast<std::size_t>(*decision_.holder) >= contexts_.size()) {
    fail("gave the GPU to a context that does not exist. Use a contender's id");
  }
}

void Dispatcher::consult_policy() {
  for (Contender& contender : contenders_) contender.footprint = blocks_.share_of(context_of(contender.id).started);
  const std::optional<ContextId> holder = decision_.holder;
  decision_ = policy_->decide(now_, contenders_);
  if (sharing_.own_policy) check_decision();
  if (holder && holder != decision_.holder) previous_holder_ = *holder;
  for (const Contender& contender : contenders_) context_of(contender.id).may_run = contender.grant.may_run;
}

/// Sends a waiting job on its way, if the grant allows.
bool Dispatcher::admit(Job& job, Contender& contender) {
  const Grant& grant = contender.grant;
  if (is_gate(job) || (job.on_sms ? contender.admitted >= grant.kernel_limit : !grant.may_copy)) return false;
  job.phase = Job::Phase::launching;
  if (!job.on_sms) return true;
  job.earliest_start = std::max(job.earliest_start, later_by(now_, grant.start_delay));
  --contender.waiting;
  ++contender.admitted;
  return true;
}

void Dispatcher::start_jobs(Context& context, Contender& contender) {
  const std::uint32_t waiting_before = contender.waiting;
  for (const auto& stream : context.busy_streams) {
    Job& job = stream->job;
    if (job.phase == Job::Phase::waiting && !admit(job, contender)) continue;
    if (job.phase == Job::Phase::launching && job.earliest_start <= now_) {
      job.phase = Job::Phase::queued;
      job.on_sms ? blocks_.add(job) : copies_.add(job);
    } else if (job.phase == Job::Phase::launching) {
      next_step_ = std::min(next_step_, job.earliest_start);
      if (!job.on_sms) next_call_ = std::min(next_call_, job.earliest_start);
    }
    if (job.on_sms && context.may_run) {
      // No kernel takes less time than it does alone.
      const Time start = std::min(job.started, std::max(now_, job.earliest_start));
      next_call_ = std::min(next_call_, later_by(start, job.cost.duration));
    }
  }
  if (contender.waiting > 0 && contender.waiting < waiting_before) describe(context, contender);
}

void Dispatcher::keep_accounts() {
  bool busy = false;
  for (const Contender& contender : contenders_) {
    const Activity activity = activity_of(context_of(contender.id), contender);
    ledger_.set_activity(contender.id, activity, now_);
    busy = busy || activity.kind == Activity::Kind::running;
  }
  ledger_.set_gpu(busy, blocks_.occupancy(), decision_, now_);
}

Activity Dispatcher::activity_of(const Context& context, const Contender& contender) const {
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
      return {waiting, WaitCause::copy_engine, copies_.obstacle_to(job)};
    } else if (context.may_run) {
      return {waiting, WaitCause::sms, blocks_.obstacle_to(context)};
    } else {
      return {waiting, decision_.switching ? WaitCause::context_switch : WaitCause::turn, turn_is_with(context)};
    }
  }
  return activity;
}

ContextId Dispatcher::turn_is_with(const Context& context) const {
  if (decision_.holder && decision_.holder != context.id) return *decision_.holder;
  if (decision_.switching) return previous_holder_;
  for (const Contender& other : contenders_) {
    if (other.id != context.id && other.admitted > 0) return other.id;
  }
  return context.id;
}

void Dispatcher::report_started_jobs(const Context& context) {
  for (const auto& stream : context.busy_streams) {
    if (stream->job.started < now_) ledger_.report(stream->job, now_);
  }
}

void Dispatcher::flush_timeline() {
  for (const Contender& contender : contenders_) report_started_jobs(context_of(contender.id));
  copies_.flush_timeline(now_);
  ledger_.report_slice(now_);
}

}  // namespace gpuvp::models
