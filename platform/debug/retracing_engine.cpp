#include "platform/debug/retracing_engine.h"

#include <algorithm>

#include "platform/debug/retrace.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

using models::CoreServices;
using models::EngineStop;
using models::Registers;

/// To the core, this is the ordinary engine.
class RetracingEngine final : public models::InstructionEngine {
 public:
  RetracingEngine(Process& process, std::vector<Retracer*> retracers)
      : process_(process), retracers_(std::move(retracers)), retrace_(process) {}

  EngineStop run(Registers& registers, CoreServices& core, std::uint64_t budget) override {
    return observe(registers, core, [&](CoreServices& services) { return engine_->run(registers, services, budget); });
  }

  EngineStop step(Registers& registers, CoreServices& core) override {
    return observe(registers, core, [&](CoreServices& services) { return engine_->step(registers, services); });
  }

  void drop_reservation() override { engine_->drop_reservation(); }

  void forget_code(std::uint64_t address, std::uint64_t size) override {
    engine_->forget_code(address, size);
    retrace_.forget_code(address, size);
  }

 private:
  template <class Execute>
  EngineStop observe(Registers& registers, CoreServices& core, Execute execute) {
    Thread* thread = owner_of(registers);
    if (thread == nullptr) return execute(core);
    EngineStop stop;
    if (std::ranges::any_of(retracers_, &Retracer::wants_run)) {
      retrace_.stop_recording(execute(retrace_.record(registers, core)));
      for (Retracer* retracer : retracers_) {
        if (retracer->wants_run()) retracer->retrace(*thread, retrace_);
      }
      stop = retrace_.finish();
    } else {
      stop = execute(core);
    }
    for (Retracer* retracer : retracers_) retracer->ran(*thread, stop);
    return stop;
  }

  /// Null if the process ended while the thread waited for a device.
  Thread* owner_of(const Registers& registers) const {
    const auto& threads = process_.threads();
    const auto owner = std::ranges::find(threads, &registers, [](const auto& thread) { return &thread->registers; });
    return owner == threads.end() ? nullptr : owner->get();
  }

  Process& process_;
  const std::vector<Retracer*> retracers_;
  // With a host window, stores would pass the journal by.
  const std::unique_ptr<InstructionEngine> engine_ = models::make_dynarmic_engine(nullptr);
  Retrace retrace_;
};

}  // namespace

void retrace_process(Process& process, const std::vector<Retracer*>& retracers) {
  for (Retracer* retracer : retracers) process.add_observer(*retracer);
  process.memory().space()->use_engine(std::make_unique<RetracingEngine>(process, retracers));
}

}  // namespace gpuvp::platform
