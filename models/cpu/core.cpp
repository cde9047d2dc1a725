#include "models/cpu/core.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "models/cpu/cache_port.h"
#include "models/cpu/emulated_instructions.h"
#include "models/tlm/systemc_time.h"
#include "models/tlm/transaction.h"

namespace gpuvp::models {
namespace {

/// The JIT compiles on this stack, and back ends may be called on it.
constexpr Bytes thread_stack = 1_MiB;

std::uint64_t timer_count_at(Time time) { return time / (Time{1s} / timer_hertz); }

/// Null unless the grant covers all of the region.
std::byte* granted_bytes(const std::optional<tlm::tlm_dmi>& dmi, const Region& region) {
  const bool covers = dmi && dmi->is_read_write_allowed() && dmi->get_start_address() <= region.physical &&
                      region.physical + region.size - 1 <= dmi->get_end_address();
  if (!covers) return nullptr;
  return reinterpret_cast<std::byte*>(dmi->get_dmi_ptr()) + (region.physical - dmi->get_start_address());
}

}  // namespace

Core::Core(const sc_core::sc_module_name& name, const CoreConfig& config, std::function<void(Cpu&)> software)
    : sc_module(name),
      config_(config),
      software_(std::move(software)),
      caches_(config.caches != nullptr ? std::make_unique<CachePort>(*config.caches, config.index, config.clock)
                                       : nullptr) {
  socket.register_invalidate_direct_mem_ptr(this, &Core::withdraw_dmi);
  SC_THREAD(run_software);
  set_stack_size(thread_stack.count);
  SC_METHOD(wake_on_interrupt);
  sensitive << interrupt.pos();
  dont_initialize();
}

Core::~Core() = default;

void Core::set_clock(Frequency clock) {
  config_.clock = clock;
  if (caches_) caches_->set_clock(clock);
}

Trap Core::execute(Registers& registers, AddressSpace& space, Time deadline) {
  space_ = &space;
  space.follow_dmi(dmi_withdrawals_);
  device_results_.clear();
  Trap trap = finish(run(registers, std::clamp(deadline - systemc_now(), Time{}, config_.quantum)), registers);

  // A device may wait, and the engine must be free for other cores meanwhile. So the instruction is abandoned, the
  // access is made from here, and the instruction runs again with the result.
  while (trap.kind == Trap::Kind::bus_error && refused_.fault == Trap::Kind::none && complete_device_access()) {
    const std::uint64_t before = trap.instructions;
    device_results_used_ = 0;
    trap = finish(engine().step(registers, *this), registers);
    trap.instructions += before;
  }
  return trap;
}

/// Caches must see every access, so with them the engine gets no host window.
InstructionEngine& Core::engine() { return space_->engine(config_.dmi && !caches_); }

EngineStop Core::run(Registers& registers, Time allowed) {
  if (caches_) {
    const Time now = systemc_now();
    const Time quiet = from_systemc(std::min(sc_core::sc_time_to_pending_activity(), to_systemc(allowed)));
    return caches_->run(engine(), registers, *this, *space_, {now, later_by(now, allowed), later_by(now, quiet)});
  }
  const auto budget = static_cast<std::uint64_t>(config_.clock.cycles_in(allowed));
  return engine().run(registers, *this, std::max(least_instructions_per_run, budget));
}

Time Core::time_of(std::uint64_t instructions) const {
  return config_.clock.time_of(static_cast<double>(instructions)) + (caches_ ? caches_->stalled() : Time{});
}

Trap Core::finish(EngineStop stop, Registers& registers) {
  if (stop.reason == StopReason::unknown_instruction) {
    const Time now = systemc_now() + time_of(stop.instructions);
    const SystemRegisters system{.core = config_.index, .timer_count = timer_count_at(now)};
    stop.reason = emulate_instruction({fetch(registers.pc).value_or(0)}, registers, *this, system);
  }
  Trap trap = trap_for(stop.reason, registers);
  trap.instructions = stop.instructions;
  catch_up(stop.instructions);
  return trap;
}

Trap Core::trap_for(StopReason reason, const Registers& registers) {
  switch (reason) {
    case StopReason::budget_spent:
      return {};
    case StopReason::system_call:
      return {.kind = Trap::Kind::system_call};
    case StopReason::access_refused:
      return {.kind = refused_.fault == Trap::Kind::none ? Trap::Kind::bus_error : refused_.fault,
              .access = refused_.access,
              .address = refused_.address};
    case StopReason::fetch_refused:
      return {.kind = Trap::Kind::memory_fault, .access = Access::execute, .address = registers.pc};
    case StopReason::unknown_instruction:
      return {.kind = Trap::Kind::illegal_instruction, .encoding = fetch(registers.pc).value_or(0)};
    case StopReason::breakpoint:
      return {.kind = Trap::Kind::breakpoint};
  }
  return {};
}

void Core::catch_up(std::uint64_t instructions) {
  // The engine counts nothing for a block that it left half-way. Time must pass all the same.
  const Time ahead = time_of(std::max<std::uint64_t>(instructions, 1));
  if (caches_) caches_->clear_stall();
  instructions_ += instructions;
  spend(ahead + from_systemc(std::exchange(memory_delay_, sc_core::SC_ZERO_TIME)));
}

bool Core::complete_device_access() {
  const Region* region = space_->pages().find(refused_.address);
  if (region == nullptr || !transport_and_wait(refused_.access, region->physical_of(refused_.address), refused_.data)) {
    return false;
  }
  device_results_.push_back(std::move(refused_.data));
  return true;
}

bool Core::replay_device_access(std::span<std::byte> data) {
  if (device_results_used_ >= device_results_.size()) return false;
  const std::vector<std::byte>& result = device_results_[device_results_used_++];
  std::memcpy(data.data(), result.data(), std::min(data.size(), result.size()));
  return true;
}

bool Core::access(Access access, std::uint64_t address, std::span<std::byte> data) {
  const auto refuse = [&](Trap::Kind fault) {
    refused_ = {access, address, {data.begin(), data.end()}, fault};
    return false;
  };
  while (!data.empty()) {
    const Region* region = space_->pages().find(address);
    if (region == nullptr || !region->permissions.allow(access)) return refuse(Trap::Kind::memory_fault);
    if (region->device) return replay_device_access(data) || refuse(Trap::Kind::none);
    const std::size_t size = std::min<std::uint64_t>(data.size(), region->end() - address);
    if (caches_ && !caches_->access(access, address, region->physical_of(address), size))
      return refuse(Trap::Kind::none);
    if (!access_memory(access, *region, address, data.first(size))) return refuse(Trap::Kind::bus_error);
    address += size;
    data = data.subspan(size);
  }
  return true;
}

HitTable* Core::hits() { return caches_ ? &caches_->hits() : nullptr; }

std::byte* Core::shortcut(Access access, std::uint64_t address, std::size_t size) {
  if (caches_) return caches_->shortcut(access, address, size);
  // With a window, this is a region's first use, and `access` has to mirror it.
  if (space_->window().start() != nullptr) return nullptr;
  const Region* region = space_->pages().find(address);
  if (region == nullptr || region->device || !region->permissions.allow(access) || size > region->end() - address)
    return nullptr;
  std::byte* bytes = granted_bytes(dmi_, *region);
  return bytes != nullptr ? bytes + (address - region->start) : nullptr;
}

bool Core::access_memory(Access access, const Region& region, std::uint64_t address, std::span<std::byte> data) {
  std::byte* bytes = dmi_pointer(region);
  if (bytes == nullptr) return transport(access, region.physical_of(address), data, memory_delay_);
  if (caches_) {
    caches_->remember_page(region, address, bytes);
  } else {
    space_->window().show(region, bytes);
  }
  bytes += address - region.start;
  std::memcpy(access == Access::write ? bytes : data.data(), access == Access::write ? data.data() : bytes,
              data.size());
  return true;
}

std::byte* Core::dmi_pointer(const Region& region) {
  if (!config_.dmi) return nullptr;
  if (std::byte* bytes = granted_bytes(dmi_, region)) return bytes;
  prepare(payload_, tlm::TLM_READ_COMMAND, region.physical, {});
  if (!socket->get_direct_mem_ptr(payload_, dmi_.emplace())) dmi_.reset();
  return granted_bytes(dmi_, region);
}

void Core::withdraw_dmi(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) {
  dmi_.reset();
  ++dmi_withdrawals_;
  if (caches_) caches_->forget_pages();
}

std::optional<std::uint32_t> Core::fetch(std::uint64_t address) {
  const Region* region = space_->pages().find(address);
  if (region == nullptr || !region->permissions.execute || address % instruction_size != 0) return std::nullopt;
  // Code is translated once for all cores, so a fetch is no transaction that could be timed.
  std::uint32_t instruction = 0;
  const auto bytes = std::as_writable_bytes(std::span(&instruction, 1));
  return inspect(Access::read, region->physical_of(address), bytes) ? std::optional(instruction) : std::nullopt;
}

bool Core::inspect(Access access, std::uint64_t address, std::span<std::byte> data) {
  tlm::tlm_generic_payload payload;  // a device may be holding the core's own
  prepare(payload, access == Access::write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, address, data);
  return socket->transport_dbg(payload) == data.size();
}

std::uint64_t Core::timer_count() const { return timer_count_at(systemc_now()); }

bool Core::transport(Access access, std::uint64_t physical, std::span<std::byte> data, sc_core::sc_time& delay) {
  prepare(payload_, access == Access::write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, physical, data);
  socket->b_transport(payload_, delay);
  return payload_.is_response_ok();
}

bool Core::transport_and_wait(Access access, std::uint64_t physical, std::span<std::byte> data) {
  sc_core::sc_time delay;
  const bool done = transport(access, physical, data, delay);
  spend(from_systemc(delay));
  return done;
}

void Core::access_register(Access access, std::uint64_t address, std::uint64_t& value) {
  if (transport_and_wait(access, address, std::as_writable_bytes(std::span(&value, 1)))) return;
  SC_REPORT_ERROR(name(), fmt::format("{} at {:#x}", payload_.get_response_string(), address).c_str());
}

std::uint64_t Core::read_register(std::uint64_t address) {
  std::uint64_t value = 0;
  access_register(Access::read, address, value);
  return value;
}

void Core::write_register(std::uint64_t address, std::uint64_t value) {
  access_register(Access::write, address, value);
}

void Core::spend(Time time) {
  if (time > Time{}) wait(to_systemc(time));
}

void Core::idle_until(Time deadline) {
  if (deadline != never) wake_up_.notify(to_systemc(std::max(deadline - systemc_now(), Time{})));
  wait(wake_up_);
}

void Core::wake() { wake_up_.notify(sc_core::SC_ZERO_TIME); }

}  // namespace gpuvp::models
