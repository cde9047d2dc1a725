#include "platform/debug/retrace.h"

#include <algorithm>
#include <iterator>

#include "models/cpu/emulated_instructions.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

using models::Access;
using models::StopReason;

constexpr std::uint32_t brk_instruction = 0xd4200000;

}  // namespace

models::CoreServices& Retrace::record(models::Registers& registers, models::CoreServices& core) {
  pass_ = Pass::recording;
  core_ = &core;
  registers_ = &registers;
  start_ = registers;
  real_stores_.clear();
  device_data_.clear();
  new_end_.reset();
  return *this;
}

void Retrace::stop_recording(models::EngineStop stop) {
  stop_ = stop;
  end_ = *registers_;
  real_stores_.undo();
}

models::EngineStop Retrace::finish() {
  if (!new_end_) {
    stores_.undo();
    real_stores_.redo();
    *registers_ = end_;
  }
  stores_.clear();
  return new_end_ ? models::EngineStop{StopReason::budget_spent, steps_} : stop_;
}

void Retrace::forget_code(std::uint64_t address, std::uint64_t size) {
  if (engine_) engine_->forget_code(address, size);
}

void Retrace::begin(Pass pass) {
  if (!engine_) engine_ = models::make_piecewise_engine();
  engine_->drop_reservation();
  stores_.undo();
  stores_.clear();
  *registers_ = start_;
  pass_ = pass;
  device_data_used_ = 0;
}

void Retrace::mark(const std::set<std::uint64_t>& addresses) {
  if (addresses == marked_) return;
  std::vector<std::uint64_t> changed;
  std::ranges::set_symmetric_difference(addresses, marked_, std::back_inserter(changed));
  for (const std::uint64_t address : changed) engine_->forget_code(address, models::instruction_size);
  marked_ = addresses;
}

void Retrace::for_each_block(const std::function<void(std::uint64_t, std::uint64_t)>& count) {
  begin(Pass::blocks);
  mark({});
  for (std::uint64_t left = stop_.instructions; left > 0;) {
    const std::uint64_t address = registers_->pc;
    const models::EngineStop block = engine_->run(*registers_, *this, 1);
    const std::uint64_t length = block.reason == StopReason::budget_spent ? std::min(block.instructions, left) : left;
    count(address, length);
    left -= length;
  }
}

bool Retrace::may_meet(const std::set<std::uint64_t>& addresses, const AccessTest& test) {
  begin(Pass::scouting);
  mark(addresses);
  test_ = &test;
  met_ = false;
  // The count leaves out a last block that was left half-way.
  const StopReason reason = engine_->run(*registers_, *this, stop_.instructions + 1).reason;
  // An instruction that the core emulates makes its accesses after the run.
  return met_ || reason == StopReason::breakpoint || stop_.reason == StopReason::unknown_instruction;
}

void Retrace::rewind() {
  begin(Pass::stepping);
  steps_ = 0;
  at_end_ = false;
}

const Retrace::Instruction* Retrace::look_ahead() {
  const bool counted_all = steps_ >= stop_.instructions;
  if (new_end_ ? steps_ >= *new_end_ : at_end_ || (counted_all && stop_.reason == StopReason::budget_spent)) {
    return nullptr;
  }

  ahead_.fate = Instruction::Fate::completes;
  ahead_.accesses.clear();
  stores_ahead_.clear();
  registers_ahead_ = *registers_;
  StopReason reason = engine_->step(registers_ahead_, *this).reason;
  ends_run_ = reason != StopReason::budget_spent;
  if (reason == StopReason::unknown_instruction) {
    reason = models::emulate_instruction({fetch(registers_->pc).value_or(0)}, registers_ahead_, *this, {});
  }
  stores_ahead_.undo();
  if (new_end_) return ends_run_ ? nullptr : &ahead_;

  if (reason == StopReason::budget_spent || reason == StopReason::system_call) {
    // The core also refuses an access in order to catch up first. The instruction is then a run of its own.
    const bool put_off = counted_all && stop_.reason == StopReason::access_refused && registers_->pc == end_.pc;
    return put_off ? nullptr : &ahead_;
  }
  const bool waits = reason == StopReason::access_refused && is_device(ahead_.accesses.back().address);
  ahead_ = {waits ? Instruction::Fate::waits_for_device : Instruction::Fate::faults};
  return &ahead_;
}

void Retrace::advance() {
  // Should the second engine ever take another path than the first, this ends the walk.
  constexpr std::uint64_t longest_block = 1 << 20;
  stores_ahead_.redo();
  stores_.append(stores_ahead_);
  *registers_ = registers_ahead_;
  at_end_ = ++steps_ > stop_.instructions + longest_block || ends_run_;
}

void Retrace::abandon(std::uint64_t instructions) { new_end_ = steps_ + instructions; }

std::optional<std::uint32_t> Retrace::fetch(std::uint64_t address) {
  // The engine keeps what it translates for single steps apart from its blocks.
  if (pass_ == Pass::scouting && marked_.contains(address)) return brk_instruction;
  return core_->fetch(address);
}

std::byte* Retrace::shortcut(Access kind, std::uint64_t address, std::size_t size) {
  if (pass_ == Pass::recording) {
    std::byte* bytes = core_->shortcut(kind, address, size);
    if (bytes != nullptr && kind == Access::write) real_stores_.note({bytes, size});
    return bytes;
  }
  if (pass_ == Pass::stepping) return nullptr;
  const std::span<std::byte> place = memory_at(kind, address, size);
  if (place.size() < size || (pass_ == Pass::scouting && (*test_)({kind, address, size}))) return nullptr;
  if (kind == Access::write) stores_.note(place);
  return place.data();
}

bool Retrace::access(Access kind, std::uint64_t address, std::span<std::byte> data) {
  const MemoryAccess access{kind, address, data.size()};
  if (pass_ == Pass::recording) return record_access(access, data);
  if (pass_ == Pass::stepping) ahead_.accesses.push_back(access);
  if (pass_ == Pass::scouting && (*test_)(access)) met_ = true;
  return repeat_access(access, data);
}

bool Retrace::record_access(const MemoryAccess& access, std::span<std::byte> data) {
  for (std::uint64_t done = 0; access.kind == Access::write && done < access.size;) {
    const std::span<std::byte> place = memory_at(access.kind, access.address + done, access.size - done);
    if (place.empty()) break;
    real_stores_.note(place);
    done += place.size();
  }
  if (!core_->access(access.kind, access.address, data)) return false;
  if (is_device(access.address)) device_data_.emplace_back(data.begin(), data.end());
  return true;
}

bool Retrace::repeat_access(const MemoryAccess& access, std::span<std::byte> data) {
  if (device_data_used_ < device_data_.size() && is_device(access.address)) {
    const std::vector<std::byte>& recorded = device_data_[device_data_used_++];
    std::copy_n(recorded.begin(), std::min(recorded.size(), data.size()), data.begin());
    return true;
  }
  for (std::uint64_t address = access.address; !data.empty();) {
    const std::span<std::byte> place = memory_at(access.kind, address, data.size());
    if (place.empty()) return false;
    if (access.kind == Access::write) {
      (pass_ == Pass::stepping ? stores_ahead_ : stores_).note(place);
      std::memcpy(place.data(), data.data(), place.size());
    } else {
      std::memcpy(data.data(), place.data(), place.size());
    }
    address += place.size();
    data = data.subspan(place.size());
  }
  return true;
}

std::span<std::byte> Retrace::memory_at(Access kind, std::uint64_t address, std::uint64_t size) const {
  const std::optional<models::Region> part = process_.memory().usable(address, size, kind);
  return part ? process_.os().memory().bytes(part->physical, part->size) : std::span<std::byte>();
}

bool Retrace::is_device(std::uint64_t address) const {
  const models::Region* region = process_.memory().pages().find(address);
  return region != nullptr && region->device;
}

}  // namespace gpuvp::platform
