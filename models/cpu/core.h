#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <functional>
#include <memory>
#include <optional>
#include <systemc>
#include <tlm>
#include <vector>

#include "models/cpu/cpu.h"

namespace gpuvp::models {

class CachePort;
class MemorySystem;

struct CoreConfig {
  unsigned index = 0;
  Frequency clock;                 ///< one instruction takes one cycle
  Time quantum{};                  ///< how far the core may run ahead of the rest of the platform
  bool dmi = true;                 ///< false sends every load and store over the bus
  MemorySystem* caches = nullptr;  ///< time the loads and stores, with or without DMI
};

/// A loosely timed AArch64 core for user-mode code. An operating system's work is done by `software`, on the host.
/// Targets that are not mapped as devices must not wait in b_transport: they are called from inside translated code.
class Core : public sc_core::sc_module, public Cpu, private CoreServices {
 public:
  tlm_utils::simple_initiator_socket<Core, 64> socket{"socket"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  Core(const sc_core::sc_module_name& name, const CoreConfig& config, std::function<void(Cpu&)> software);
  ~Core() override;

  std::uint64_t instructions() const { return instructions_; }
  void set_clock(Frequency clock);

  unsigned index() const override { return config_.index; }
  Trap execute(Registers& registers, AddressSpace& space, Time deadline) override;
  std::uint64_t read_register(std::uint64_t address) override;
  void write_register(std::uint64_t address, std::uint64_t value) override;
  bool inspect(Access access, std::uint64_t address, std::span<std::byte> data) override;
  void spend(Time time) override;
  void idle_until(Time deadline) override;
  void wake() override;
  bool interrupt_pending() const override { return interrupt.read(); }

 private:
  SC_HAS_PROCESS(Core);

  /// An access that an instruction could not make from inside the engine.
  struct RefusedAccess {
    Access access = Access::read;
    std::uint64_t address = 0;
    std::vector<std::byte> data;
    Trap::Kind fault = Trap::Kind::none;  ///< none for a device, which is reached once the core has synchronised
  };

  bool access(Access access, std::uint64_t address, std::span<std::byte> data) override;
  HitTable* hits() override;
  std::byte* shortcut(Access access, std::uint64_t address, std::size_t size) override;
  std::optional<std::uint32_t> fetch(std::uint64_t address) override;
  std::uint64_t timer_count() const override;

  void run_software() { software_(*this); }
  void wake_on_interrupt() { wake(); }
  void withdraw_dmi(sc_dt::uint64 first, sc_dt::uint64 last);

  InstructionEngine& engine();
  EngineStop run(Registers& registers, Time allowed);
  Time time_of(std::uint64_t instructions) const;
  Trap finish(EngineStop stop, Registers& registers);
  Trap trap_for(StopReason reason, const Registers& registers);
  void catch_up(std::uint64_t instructions);
  bool complete_device_access();
  bool replay_device_access(std::span<std::byte> data);
  bool access_memory(Access access, const Region& region, std::uint64_t address, std::span<std::byte> data);
  std::byte* dmi_pointer(const Region& region);
  bool transport(Access access, std::uint64_t physical, std::span<std::byte> data, sc_core::sc_time& delay);
  bool transport_and_wait(Access access, std::uint64_t physical, std::span<std::byte> data);
  void access_register(Access access, std::uint64_t address, std::uint64_t& value);

  CoreConfig config_;
  const std::function<void(Cpu&)> software_;
  const std::unique_ptr<CachePort> caches_;
  std::uint64_t instructions_ = 0;
  sc_core::sc_event wake_up_;
  tlm::tlm_generic_payload payload_;
  std::optional<tlm::tlm_dmi> dmi_;
  std::uint64_t dmi_withdrawals_ = 0;

  // The state of one call of execute().
  AddressSpace* space_ = nullptr;
  sc_core::sc_time memory_delay_;
  RefusedAccess refused_;
  std::vector<std::vector<std::byte>> device_results_;  // of the current instruction, in order
  std::size_t device_results_used_ = 0;
};

}  // namespace gpuvp::models
