#include "platform/debug/instruments.h"

#include <deque>

#include "platform/debug/emit/activity.h"
#include "platform/debug/emit/bus_log.h"
#include "platform/debug/emit/output_file.h"
#include "platform/debug/emit/probes.h"
#include "platform/debug/emit/profiler.h"
#include "platform/debug/gdb/debugger.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {

struct Instruments::Parts {
  DebugOptions options;
  std::filesystem::path folder;
  EventSink& timeline;
  std::optional<gdb::Debugger> debugger;
  std::deque<Profiler> profilers;
  std::optional<BusLog> bus_log;
  std::optional<Waveforms> waveforms;
  std::optional<Activity> activity;
  std::optional<Probes> probes;
};

Instruments::Instruments(const DebugOptions& options, const std::filesystem::path& folder, EventSink& timeline,
                         const std::atomic<bool>& stop)
    : parts_(new Parts{options, folder, timeline}) {
  Parts& parts = *parts_;
  if (options.gdb_port) parts.debugger.emplace(*options.gdb_port, stop);
  if (options.emits_bus_log) parts.bus_log.emplace(folder / bus_log_file, timeline);
  if (options.emits_waveforms) parts.activity.emplace(parts.waveforms.emplace(), timeline);
  if (parts.bus_log || parts.waveforms)
    parts.probes.emplace(parts.bus_log ? &*parts.bus_log : nullptr, parts.waveforms ? &*parts.waveforms : nullptr);
}

Instruments::~Instruments() = default;

EventSink& Instruments::events() { return parts_->activity ? *parts_->activity : parts_->timeline; }

void Instruments::attach(const std::string& name, Process& process, models::BackendExecutor& gpu) {
  std::vector<Retracer*> retracers;
  if (parts_->options.emits_profile) retracers.push_back(&parts_->profilers.emplace_back(name, process));
  if (parts_->debugger && name == parts_->options.gdb_tenant) {
    parts_->debugger->attach(gpu);
    retracers.push_back(&*parts_->debugger);
  }
  if (!retracers.empty()) retrace_process(process, retracers);
}

void Instruments::poll() {
  if (parts_->debugger) parts_->debugger->poll();
}

void Instruments::finish(Time end) {
  Parts& parts = *parts_;
  if (parts.debugger) parts.debugger->finish();
  if (parts.bus_log) parts.bus_log->finish();
  if (parts.waveforms) parts.waveforms->write(parts.folder / waveforms_file, end, parts.timeline);
  if (!parts.options.emits_profile) return;
  std::vector<Profile> profiles;
  for (Profiler& profiler : parts.profilers) profiles.push_back(profiler.finish());
  if (profiles.empty()) parts.timeline.notice("the profile is empty, since only programs have functions, and none ran");
  OutputFile(parts.folder / profile_table_file, parts.timeline).write(profile_table(profiles));
  OutputFile(parts.folder / profile_json_file, parts.timeline).write(profile_json(profiles));
}

}  // namespace gpuvp::platform
