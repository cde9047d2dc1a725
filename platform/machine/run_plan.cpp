#include "platform/machine/run_plan.h"

#include <algorithm>

#include "base/files.h"
#include "platform/debug/instruments.h"
#include "platform/machine/activity_log.h"
#include "platform/machine/backend_session.h"
#include "platform/machine/tenant.h"
#include "platform/results/node_summary.h"
#include "platform/results/timeline.h"

namespace gpuvp::platform {
namespace {

void add_to(models::ContextStatistics& sum, const models::ContextStatistics& part) {
  using models::ContextStatistics;
  for (Time ContextStatistics::*time :
       {&ContextStatistics::kernel_time_alone, &ContextStatistics::open, &ContextStatistics::running,
        &ContextStatistics::copying, &ContextStatistics::waiting, &ContextStatistics::launching,
        &ContextStatistics::idle}) {
    sum.*time += part.*time;
  }
  sum.kernels += part.kernels;
  sum.copies += part.copies;
  sum.copied += part.copied;
  sum.first_start = std::min(sum.first_start, part.first_start);
  sum.last_end = std::max(sum.last_end, part.last_end);
  for (std::size_t cause = 0; cause < sum.waiting_by_cause.size(); ++cause)
    sum.waiting_by_cause[cause] += part.waiting_by_cause[cause];
  for (const auto& [tenant, time] : part.waiting_behind) sum.waiting_behind[tenant] += time;
}

class Run {
 public:
  Run(const RunPlan& plan, EventSink& events)
      : plan_(plan),
        instruments_(plan.debugging, plan.output_folder, events, *plan.stop),
        machine_(plan.scenario, instruments_.events()) {
    for (const TenantSpec& spec : plan.scenario.tenants) {
      Tenant::Setup setup{spec, plan, machine_, instruments_, [this] { tenant_ended(); }};
      const auto make = std::holds_alternative<TraceSpec>(spec.work) ? make_trace_tenant : make_program_tenant;
      Tenant* tenant = tenants_.emplace_back(make(std::move(setup))).get();
      machine_.clock().call_at(spec.start, [tenant] { tenant->start(); });
    }
  }

  void simulate() {
    const Time end = plan_.scenario.duration.value_or(never);
    while (!all_ended() && machine_.now() < end && !*plan_.stop) {
      if (machine_.is_stuck()) end_one_in_deadlock();
      const bool is_monitored = !plan_.output_folder.empty();
      if (is_monitored && machine_.now() >= activity_.next_due()) activity_.add(machine_.sample());
      machine_.advance(is_monitored ? std::min(end, activity_.next_due()) : end);
      instruments_.poll();
      if (plan_.on_progress) plan_.on_progress(machine_.now());
    }
  }

  RunOutcome finish() {
    RunOutcome outcome;
    Results& results = outcome.results;
    results = {.backend = std::string(plan_.backend.name()),
               .card = plan_.backend.card,
               .seed = plan_.scenario.seed,
               .simulated = machine_.now()};
    finish_monitoring(results);
    for (std::uint32_t node = 0; node < machine_.node_count(); ++node) finish_node(node, results);
    for (const std::unique_ptr<Tenant>& tenant : tenants_) {
      tenant->finish(outcome);
      results.tenants.push_back(with_gpu_figures(tenant->result(), results.gpus));
    }
    instruments_.finish(machine_.now());
    return outcome;
  }

 private:
  static TenantResult with_gpu_figures(TenantResult tenant, const std::vector<GpuResult>& gpus) {
    for (const GpuResult& gpu : gpus) {
      for (const models::ContextStatistics& context : gpu.statistics.contexts) {
        if (context.tenant == tenant.name) add_to(tenant.gpu, context);
      }
    }
    std::ranges::stable_sort(tenant.kernels, std::greater{}, &KernelResult::time_alone);
    return tenant;
  }

  void finish_node(std::uint32_t node, Results& results) {
    std::uint32_t number = 0;
    for (models::GpuStatistics& statistics : machine_.node(node).finish()) {
      const GpuSpec& spec = plan_.scenario.gpus[results.gpus.size()];
      results.gpus.push_back({spec.description.name, spec.sharing.policy, std::move(statistics), node, number++});
    }
    for (const CoreResult& core : machine_.node(node).core_results()) results.cores.emplace_back(core).node = node;
  }

  void finish_monitoring(Results& results) {
    const ActivitySample last = machine_.sample();
    activity_.add(last);
    results.activity_csv = activity_csv(activity_.samples());
    if (!plan_.scenario.uses_network()) return;
    for (std::uint32_t node = 0; node < last.nodes.size(); ++node)
      results.nodes.push_back({machine_.state(node), last.nodes[node]});
    if (!plan_.output_folder.empty()) replace_file(plan_.output_folder / node_activity_file, results.activity_csv);
  }

  bool all_ended() const { return ended_ == tenants_.size(); }

  void tenant_ended() {
    ++ended_;
    if (all_ended()) Machine::pause();
  }

  /// The others may only be waiting for a GPU that this one holds.
  void end_one_in_deadlock() {
    Tenant* tenant = std::ranges::find_if_not(tenants_, &Tenant::ended)->get();
    machine_.clock().call_at(machine_.now(), [tenant] { tenant->end_in_deadlock(); });
  }

  const RunPlan& plan_;
  Instruments instruments_;
  Machine machine_;
  ActivityLog activity_;
  std::vector<std::unique_ptr<Tenant>> tenants_;
  std::size_t ended_ = 0;
};

}  // namespace

RunOutcome execute(const RunPlan& plan) {
  CompactTimeline compact;
  Timeline timeline = plan.output_folder.empty()
                          ? Timeline("/dev/null", Bytes{})
                          : Timeline(plan.output_folder / timeline_file, Timeline::default_size_limit, &compact);
  // SystemC's threads are never unwound, and refer to the run until the process ends.
  Run& run = *new Run(plan, timeline);
  run.simulate();
  RunOutcome outcome = run.finish();
  finish_recording(plan, timeline);
  timeline.finish();
  outcome.results.notices = timeline.notices();
  outcome.results.spans_json = compact.finish();
  return outcome;
}

}  // namespace gpuvp::platform
