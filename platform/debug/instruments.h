#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "base/event_sink.h"
#include "platform/debug/options.h"

namespace gpuvp::models {
class BackendExecutor;
}

namespace gpuvp::platform {

class Process;

/// All that `--gdb` and `--emit` attach to one simulation. None of it changes what is simulated.
class Instruments {
 public:
  /// Make it before the SystemC modules, and keep it as long. Files go into `folder`, and notices to `timeline`.
  Instruments(const DebugOptions& options, const std::filesystem::path& folder, EventSink& timeline,
              const std::atomic<bool>& stop);
  ~Instruments();

  /// For the models, in place of the timeline.
  EventSink& events();
  /// Call it before the process has run. `name` is what `--gdb-tenant` and the profile call it.
  void attach(const std::string& name, Process& process, models::BackendExecutor& gpu);
  /// Call it between stretches of the simulation.
  void poll();
  /// Call it once the models have ended their spans.
  void finish(Time end);

 private:
  struct Parts;

  const std::unique_ptr<Parts> parts_;
};

}  // namespace gpuvp::platform
