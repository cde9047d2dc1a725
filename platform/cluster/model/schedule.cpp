#include "platform/cluster/model/schedule.h"

#include <fmt/core.h>

#include "platform/cluster/model/runs.h"

namespace gpuvp::platform::cluster {
namespace {

SharingOutcome count_traces(const JobLog& log) {
  SharingOutcome sharing;
  for (const Job& job : log.jobs) {
    if (job.request.gpus > 0) ++(job.trace == none ? sharing.jobs_without_trace : sharing.jobs_with_trace);
  }
  if (sharing.jobs_without_trace > 0) {
    sharing.assumption = "a job with no trace takes its logged run time whatever shares its GPU, and slows nobody";
  }
  return sharing;
}

void note_gpu_types(const Study& study, Outcome& outcome) {
  for (const GpuType& type : study.gpu_types) {
    if (!type.description && outcome.sharing.jobs_with_trace > 0) {
      outcome.notices.push_back(
          fmt::format("the GPU type \"{}\" has no description, so jobs do not slow each other on it", type.name));
    }
    if (type.sharing.policy == "mig" && (!type.description || type.description->mig_profiles.empty())) {
      outcome.notices.push_back(
          fmt::format("the GPU type \"{}\" has no MIG profiles, so a fraction takes a whole GPU of it", type.name));
    }
  }
}

}  // namespace

Outcome schedule(const Study& study, SharingModel& sharing, const ScheduleHooks& hooks) {
  const Workload workload(study);
  Slowdowns slowdowns(workload, sharing);
  Outcome outcome = study.fill ? fill_cluster(workload, slowdowns, hooks) : play_log(workload, slowdowns, hooks);
  outcome.sharing = count_traces(study.log);
  outcome.sharing.mixes = slowdowns.mixes();
  note_gpu_types(study, outcome);
  return outcome;
}

}  // namespace gpuvp::platform::cluster
