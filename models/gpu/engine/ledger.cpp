#include "models/gpu/engine/ledger.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuvp::models {
namespace {

double jain_index(const std::vector<ContextStatistics>& contexts) {
  double sum = 0;
  double sum_of_squares = 0;
  double count = 0;
  for (const ContextStatistics& context : contexts) {
    const Time for_copies = context.waiting_by_cause[static_cast<std::size_t>(WaitCause::copy_engine)];
    const Time wanted = context.running + context.waiting - for_copies;
    if (wanted == Time{}) continue;
    const double pace = std::min(1.0, to_seconds(context.kernel_time_alone) / to_seconds(wanted));
    sum += pace;
    sum_of_squares += pace * pace;
    ++count;
  }
  return sum > 0 ? std::min(1.0, sum * sum / (count * sum_of_squares)) : 1;
}

}  // namespace

void Ledger::Account::change_to(Activity next, Time now) {
  const Time span = now - since;
  if (activity.kind != Activity::Kind::closed) totals.open += span;
  switch (activity.kind) {
    case Activity::Kind::idle:
      totals.idle += span;
      break;
    case Activity::Kind::launching:
      totals.launching += span;
      break;
    case Activity::Kind::waiting:
      totals.waiting += span;
      totals.waiting_by_cause[static_cast<std::size_t>(activity.cause)] += span;
      if (span > Time{}) behind[activity.behind] += span;
      break;
    case Activity::Kind::copying:
      totals.copying += span;
      break;
    case Activity::Kind::running:
      totals.running += span;
      break;
    case Activity::Kind::closed:
      break;
  }
  activity = next;
  since = now;
}

void Ledger::GpuAccount::settle(Time now) {
  const Time span = now - since;
  if (is_busy) busy += span;
  if (is_switching && !is_busy) switching += span;
  occupied_picoseconds += occupancy * static_cast<double>(span.count());
  since = now;
}

std::string Ledger::open(const std::string& tenant, Time now) {
  const std::uint32_t number = ++contexts_by_tenant_[tenant];
  const std::string label = number == 1 ? tenant : fmt::format("{} (context {})", tenant, number);
  accounts_.push_back({.label = label, .totals = {.tenant = tenant}, .since = now});
  return label;
}

void Ledger::set_gpu(bool busy, double occupancy, const Decision& decision, Time now) {
  if (decision.holder != holder_ || decision.switching != gpu_.is_switching) {
    report_slice(now);
    if (holder_ && decision.holder && decision.holder != holder_) ++switches_;
    holder_ = decision.holder;
  }
  gpu_.settle(now);
  gpu_.is_busy = busy;
  gpu_.is_switching = decision.switching;
  gpu_.occupancy = occupancy;
}

void Ledger::report_slice(Time now) {
  if (holder_ && now > slice_start_) {
    if (!slice_track_) slice_track_ = events_.track(group_, "slices");
    const Account& account = accounts_[static_cast<std::size_t>(*holder_)];
    const bool is_gone = account.activity.kind == Activity::Kind::closed && !gpu_.is_switching;
    const Time end = is_gone ? account.since : now;
    const std::string_view name = gpu_.is_switching ? "context switch" : std::string_view(account.label);
    if (end > slice_start_) events_.span(*slice_track_, name, slice_start_, end, {});
  }
  slice_start_ = now;
}

void Ledger::count_completed(const Job& job, Time now) {
  ContextStatistics& totals = accounts_[static_cast<std::size_t>(job.context->id)].totals;
  totals.first_start = std::min(totals.first_start, job.started);
  totals.last_end = now;
  if (std::holds_alternative<KernelOperation>(job.operation)) {
    ++totals.kernels;
    totals.kernel_time_alone += job.cost.duration;
  } else if (const auto* copy = std::get_if<CopyOperation>(&job.operation)) {
    ++totals.copies;
    totals.copied += copy->size;
  }
}

void Ledger::report(const Job& job, Time now) {
  std::optional<TrackId>& track = job.stream->track;
  if (!track) {
    const auto number = static_cast<std::uint32_t>(job.stream->id);
    track = events_.track(group_, fmt::format("{}: stream {}", job.context->label, number));
  }
  if (!std::holds_alternative<KernelOperation>(job.operation)) {
    events_.span(*track, job.cost.name, job.started, now, {});
    return;
  }
  events_.span(*track, job.cost.name, job.started, now,
               {{"blocks", static_cast<std::int64_t>(job.cost.shape.blocks)},
                {"alone_ns", std::chrono::duration_cast<std::chrono::nanoseconds>(job.cost.duration).count()},
                {"time", source_name(job.cost.source)}});
}

GpuStatistics Ledger::statistics(Time now) const {
  GpuAccount gpu = gpu_;
  gpu.settle(now);
  GpuStatistics result{now, gpu.busy, gpu.switching, now - gpu.busy - gpu.switching, switches_};
  if (now > Time{}) {
    result.utilization = to_seconds(gpu.busy) / to_seconds(now);
    result.sm_occupancy = std::min(result.utilization, gpu.occupied_picoseconds / static_cast<double>(now.count()));
  }
  for (Account account : accounts_) {
    account.change_to(account.activity, now);
    for (const auto& [other, time] : account.behind) {
      account.totals.waiting_behind[accounts_[static_cast<std::size_t>(other)].totals.tenant] += time;
    }
    result.contexts.push_back(std::move(account.totals));
  }
  result.fairness = jain_index(result.contexts);
  return result;
}

}  // namespace gpuvp::models
