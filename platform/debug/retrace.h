#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "models/cpu/instruction_engine.h"
#include "platform/debug/store_journal.h"

namespace gpuvp::platform {

class Process;

struct MemoryAccess {
  models::Access kind = models::Access::read;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

/// Goes a second time over one run of a thread's instructions.
///
/// Where a run ends decides how threads interleave, and it depends on the JIT's blocks and on its stack of return
/// addresses. Breakpoints or single steps in that engine would move it. So the run is first made undisturbed, then its
/// stores are taken back, and a second engine executes it again, at any pace, out of sight of the bus and the caches.
class Retrace : private models::CoreServices {
 public:
  /// What the next instruction is going to do.
  struct Instruction {
    enum class Fate : std::uint8_t { completes, waits_for_device, faults };

    Fate fate = Fate::completes;
    std::vector<MemoryAccess> accesses;
  };
  using AccessTest = std::function<bool(const MemoryAccess&)>;

  explicit Retrace(Process& process) : process_(process) {}

  /// Starts to record a run. The engine is to use the services that this returns.
  models::CoreServices& record(models::Registers& registers, models::CoreServices& core);
  void stop_recording(models::EngineStop stop);
  /// Leaves memory and registers as the run left them, unless it was abandoned. Returns what the core is to be told.
  models::EngineStop finish();
  void forget_code(std::uint64_t address, std::uint64_t size);

  /// Calls `count` with the address and the length of each basic block of the run.
  void for_each_block(const std::function<void(std::uint64_t, std::uint64_t)>& count);
  /// False if the run is sure to reach none of `addresses` and to make no access that passes `test`. This is fast.
  bool may_meet(const std::set<std::uint64_t>& addresses, const AccessTest& test);

  // One instruction at a time. Memory and the thread's registers are as they were at that point.
  void rewind();
  /// Null at the end of the run.
  const Instruction* look_ahead();
  /// Executes the instruction that `look_ahead` told of.
  void advance();
  /// The rest of the run never happened. In its place the thread executes at most `instructions` more, for real, from
  /// whatever its registers and memory now hold. Only the core can make a system call or reach a device.
  void abandon(std::uint64_t instructions);

 private:
  enum class Pass : std::uint8_t { recording, blocks, scouting, stepping };

  bool access(models::Access kind, std::uint64_t address, std::span<std::byte> data) override;
  std::byte* shortcut(models::Access kind, std::uint64_t address, std::size_t size) override;
  std::optional<std::uint32_t> fetch(std::uint64_t address) override;
  std::uint64_t timer_count() const override { return core_->timer_count(); }

  bool record_access(const MemoryAccess& access, std::span<std::byte> data);
  bool repeat_access(const MemoryAccess& access, std::span<std::byte> data);
  /// The memory, not a device's, that the access starts in. It may be shorter than the access, or empty.
  std::span<std::byte> memory_at(models::Access kind, std::uint64_t address, std::uint64_t size) const;
  bool is_device(std::uint64_t address) const;
  void begin(Pass pass);
  void mark(const std::set<std::uint64_t>& addresses);

  Process& process_;
  std::unique_ptr<models::InstructionEngine> engine_;  // from the first need
  std::set<std::uint64_t> marked_;                     // where its blocks have a BRK in place of the instruction
  Pass pass_ = Pass::recording;

  // The run as it was made.
  models::CoreServices* core_ = nullptr;
  models::Registers* registers_ = nullptr;
  models::Registers start_, end_;
  models::EngineStop stop_;
  StoreJournal real_stores_;
  std::vector<std::vector<std::byte>> device_data_;

  // The present pass over it.
  StoreJournal stores_;
  std::size_t device_data_used_ = 0;
  const AccessTest* test_ = nullptr;
  bool met_ = false;
  std::uint64_t steps_ = 0;
  bool at_end_ = false;
  std::optional<std::uint64_t> new_end_;  // in steps, once the run is abandoned

  // The instruction ahead, which has been executed and taken back.
  Instruction ahead_;
  StoreJournal stores_ahead_;
  models::Registers registers_ahead_;
  bool ends_run_ = false;
};

}  // namespace gpuvp::platform
