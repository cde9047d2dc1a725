#include <dynarmic/interface/A64/a64.h>
#include <dynarmic/interface/exclusive_monitor.h>
#include <xmmintrin.h>

#include <cstring>

#include "models/cpu/hit_table.h"
#include "models/cpu/host_window.h"
#include "models/cpu/instruction_engine.h"

namespace gpuvp::models {
namespace {

namespace a64 = Dynarmic::A64;

constexpr std::uint64_t cache_line_size = 64;

/// Callbacks run with the program's rounding mode and flags, which host code must neither use nor change.
class HostFloatingPoint {
 public:
  HostFloatingPoint() { _mm_setcsr(power_on_state); }
  ~HostFloatingPoint() { _mm_setcsr(program_state_); }

 private:
  static constexpr unsigned power_on_state = 0x1f80;
  unsigned program_state_ = _mm_getcsr();
};

/// YIELD, WFE, WFI, SEV and SEVL may do nothing, and Dynarmic would leave its code for each.
std::uint32_t without_wait_hints(std::uint32_t instruction) {
  constexpr std::uint32_t nop = 0xd503201f;
  constexpr std::uint32_t hint_number = 0x7 << 5;
  return (instruction & ~hint_number) == nop ? nop : instruction;
}

class DynarmicEngine final : public InstructionEngine, a64::UserCallbacks {
 public:
  DynarmicEngine(std::byte* host_window, bool piecewise) : piecewise_(piecewise), jit_(configuration(host_window)) {}

  EngineStop run(Registers& registers, CoreServices& core, std::uint64_t budget) override {
    enter(registers, core, budget);
    jit_.Run();
    return leave(registers);
  }

  EngineStop step(Registers& registers, CoreServices& core) override {
    enter(registers, core, 1);
    jit_.Step();
    return leave(registers);
  }

  void drop_reservation() override { jit_.ClearExclusiveState(); }
  void forget_code(std::uint64_t address, std::uint64_t size) override { jit_.InvalidateCacheRange(address, size); }

 private:
  a64::UserConfig configuration(std::byte* host_window) {
    a64::UserConfig config{.callbacks = this, .global_monitor = &monitor_};
    // This pass only merges unknown instructions, and the core wants them one at a time.
    config.optimizations &= ~Dynarmic::OptimizationFlag::MiscIROpt;
    // With this, indirect branches do not look at the budget, and a loop of them never gives up its core.
    config.optimizations &= ~Dynarmic::OptimizationFlag::FastDispatch;
    // Nor do returns with this.
    if (piecewise_) config.optimizations &= ~Dynarmic::OptimizationFlag::ReturnStackBuffer;
    config.cntfrq_el0 = timer_hertz;
    config.tpidr_el0 = &thread_pointer_;
    config.tpidrro_el0 = &read_only_thread_pointer_;
    config.fastmem_pointer = host_window;
    config.fastmem_address_space_bits = HostWindow::address_bits;
    config.silently_mirror_fastmem = false;
    config.fastmem_exclusive_access = host_window != nullptr;
    // A miss is a region's first use. The core mirrors it then, so the instruction should stay on the fast path.
    config.recompile_on_fastmem_failure = false;
    config.recompile_on_exclusive_fastmem_failure = false;
    config.check_halt_on_memory_access = true;
    config.define_unpredictable_behaviour = true;
    return config;
  }

  void enter(const Registers& registers, CoreServices& core, std::uint64_t budget) {
    core_ = &core;
    hits_ = core.hits();
    budget_ = budget;
    stop_ = {};
    stopped_at_.reset();
    jit_.SetRegisters(registers.x);
    jit_.SetVectors(registers.v);
    jit_.SetSP(registers.sp);
    jit_.SetPC(registers.pc);
    jit_.SetPstate(registers.pstate);
    jit_.SetFpcr(registers.fpcr);
    jit_.SetFpsr(registers.fpsr);
    thread_pointer_ = registers.thread_pointer;
    // One thread runs at a time, so dropping the reservation between runs is all the exclusive monitor has to do.
    if (!piecewise_) drop_reservation();
  }

  EngineStop leave(Registers& registers) {
    registers.x = jit_.GetRegisters();
    registers.v = jit_.GetVectors();
    registers.sp = jit_.GetSP();
    registers.pc = stopped_at_.value_or(jit_.GetPC());
    registers.pstate = jit_.GetPstate();
    registers.fpcr = jit_.GetFpcr();
    registers.fpsr = jit_.GetFpsr();
    registers.thread_pointer = thread_pointer_;
    return stop_;
  }

  /// Registers are stale inside callbacks, so whatever needs them halts and is handled outside.
  void halt(StopReason reason, std::optional<std::uint64_t> pc = std::nullopt) {
    stop_.reason = reason;
    stopped_at_ = pc;
    jit_.HaltExecution(reason == StopReason::access_refused ? Dynarmic::HaltReason::MemoryAbort
                                                            : Dynarmic::HaltReason::UserDefined1);
  }

  template <class Value>
  static Value move(Access access, std::byte* bytes, Value value) {
    if (access == Access::write) {
      std::memcpy(bytes, &value, sizeof value);
    } else {
      std::memcpy(&value, bytes, sizeof value);
    }
    return value;
  }

  template <class Value>
  [[gnu::always_inline]] Value access(Access access, std::uint64_t address, Value value = {}) {
    std::byte* bytes = hits_ != nullptr ? hits_->hit(access == Access::write, address, sizeof value) : nullptr;
    return bytes != nullptr ? move(access, bytes, value) : ask_core(access, address, value);
  }

  template <class Value>
  [[gnu::noinline]] Value ask_core(Access access, std::uint64_t address, Value value) {
    if (std::byte* bytes = core_->shortcut(access, address, sizeof value)) return move(access, bytes, value);
    const HostFloatingPoint host;
    if (!core_->access(access, address, std::as_writable_bytes(std::span(&value, 1)))) halt(StopReason::access_refused);
    return value;
  }

  template <class Value>
  bool store_exclusive(std::uint64_t address, Value value) {
    access(Access::write, address, value);
    return true;
  }

  std::optional<std::uint32_t> MemoryReadCode(a64::VAddr address) override {
    const HostFloatingPoint host;
    const std::optional<std::uint32_t> instruction = core_->fetch(address);
    return instruction ? std::optional(without_wait_hints(*instruction)) : std::nullopt;
  }

  std::uint8_t MemoryRead8(a64::VAddr at) override { return access<std::uint8_t>(Access::read, at); }
  std::uint16_t MemoryRead16(a64::VAddr at) override { return access<std::uint16_t>(Access::read, at); }
  std::uint32_t MemoryRead32(a64::VAddr at) override { return access<std::uint32_t>(Access::read, at); }
  std::uint64_t MemoryRead64(a64::VAddr at) override { return access<std::uint64_t>(Access::read, at); }
  a64::Vector MemoryRead128(a64::VAddr at) override { return access<a64::Vector>(Access::read, at); }

  void MemoryWrite8(a64::VAddr at, std::uint8_t value) override { access(Access::write, at, value); }
  void MemoryWrite16(a64::VAddr at, std::uint16_t value) override { access(Access::write, at, value); }
  void MemoryWrite32(a64::VAddr at, std::uint32_t value) override { access(Access::write, at, value); }
  void MemoryWrite64(a64::VAddr at, std::uint64_t value) override { access(Access::write, at, value); }
  void MemoryWrite128(a64::VAddr at, a64::Vector value) override { access(Access::write, at, value); }

  bool MemoryWriteExclusive8(a64::VAddr at, std::uint8_t value, std::uint8_t) override {
    return store_exclusive(at, value);
  }
  bool MemoryWriteExclusive16(a64::VAddr at, std::uint16_t value, std::uint16_t) override {
    return store_exclusive(at, value);
  }
  bool MemoryWriteExclusive32(a64::VAddr at, std::uint32_t value, std::uint32_t) override {
    return store_exclusive(at, value);
  }
  bool MemoryWriteExclusive64(a64::VAddr at, std::uint64_t value, std::uint64_t) override {
    return store_exclusive(at, value);
  }
  bool MemoryWriteExclusive128(a64::VAddr at, a64::Vector value, a64::Vector) override {
    return store_exclusive(at, value);
  }

  void CallSVC(std::uint32_t) override { halt(StopReason::system_call); }
  void InterpreterFallback(a64::VAddr pc, std::size_t) override { halt(StopReason::unknown_instruction, pc); }

  void ExceptionRaised(a64::VAddr pc, a64::Exception exception) override {
    switch (exception) {
      case a64::Exception::Breakpoint:
        return halt(StopReason::breakpoint, pc);
      case a64::Exception::NoExecuteFault:
        return halt(StopReason::fetch_refused, pc);
      default:
        return halt(StopReason::unknown_instruction, pc);
    }
  }

  void InstructionCacheOperationRaised(a64::InstructionCacheOperation, a64::VAddr address) override {
    forget_code(address & ~(cache_line_size - 1), cache_line_size);
  }

  void AddTicks(std::uint64_t ticks) override { stop_.instructions += ticks; }
  std::uint64_t GetTicksRemaining() override { return budget_ > stop_.instructions ? budget_ - stop_.instructions : 0; }
  std::uint64_t GetCNTPCT() override { return core_->timer_count(); }

  const bool piecewise_;
  CoreServices* core_ = nullptr;
  HitTable* hits_ = nullptr;
  std::uint64_t budget_ = 0;
  EngineStop stop_;
  std::optional<std::uint64_t> stopped_at_;
  std::uint64_t thread_pointer_ = 0;
  const std::uint64_t read_only_thread_pointer_ = 0;
  Dynarmic::ExclusiveMonitor monitor_{1};
  a64::Jit jit_;
};

}  // namespace

std::unique_ptr<InstructionEngine> make_dynarmic_engine(std::byte* host_window) {
  return std::make_unique<DynarmicEngine>(host_window, false);
}

std::unique_ptr<InstructionEngine> make_piecewise_engine() { return std::make_unique<DynarmicEngine>(nullptr, true); }

}  // namespace gpuvp::models
