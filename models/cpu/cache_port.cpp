#include "models/cpu/cache_port.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gpuvp::models {
namespace {

/// Starting a slice costs the host as much as some fifty instructions.
constexpr std::uint64_t longest_slice = 512;

SharedLine::Parts parts_of(std::uint64_t offset, std::size_t size, Bytes line) {
  const std::uint64_t part = SharedLine::part_size(line);
  const std::uint64_t last = (offset + size - 1) / part;
  return (~SharedLine::Parts{0} >> (63 - last)) & (~SharedLine::Parts{0} << offset / part);
}

}  // namespace

CachePort::CachePort(MemorySystem& caches, unsigned core, Frequency clock)
    : caches_(caches),
      core_(core),
      clock_(clock),
      line_bits_(std::countr_zero(caches.config().line.count)),
      counters_(caches.tags().counters(core)),
      hits_(caches.tags().l1(core), line_bits_) {}

void CachePort::enter(AddressSpace& space) {
  log_ = space.sharing_log().get();
  if (mappings_ == space.mappings_token()) return;
  mappings_ = space.mappings_token();
  forget_pages();
}

EngineStop CachePort::run(InstructionEngine& engine, Registers& registers, CoreServices& core, AddressSpace& space,
                          Horizon horizon) {
  enter(space);
  exact_registers_ = nullptr;
  Time end = std::min(horizon.end, horizon.now + longest_quantum_with_caches);
  Time now = unstalled_time_ = horizon.now;
  EngineStop total;
  for (bool goes_on = true; goes_on;) {
    const Time slice_start = now;
    const bool lately_contended = now < last_contention_ + longest_quantum_with_caches;
    const Time slice_end = lately_contended ? std::min(end, horizon.others_due) : end;
    const EngineStop stop = engine.run(registers, core, slice_length(slice_end - now));
    count_hits();
    total = {stop.reason, total.instructions + stop.instructions};
    unstalled_time_ = horizon.now + clock_.time_of(static_cast<double>(total.instructions));
    now = unstalled_time_ + stalled_;
    if (stop.instructions > 0)
      pace_ = std::max(Time{1}, (now - slice_start) / static_cast<Time::rep>(stop.instructions));
    if (last_contention_ >= slice_start) end = std::min(end, horizon.others_due);

    if (SharedLine* record = std::exchange(awaiting_sample_, nullptr)) {
      take_sample(*record, registers);
    } else {
      goes_on = stop.reason == StopReason::budget_spent && now < end;
    }
  }
  exact_registers_ = &registers;
  return total;
}

std::uint64_t CachePort::slice_length(Time time_left) const {
  const auto instructions = static_cast<std::uint64_t>(std::max(time_left, Time{}) / pace_);
  return std::clamp(instructions, least_instructions_per_run, longest_slice);
}

bool CachePort::access(Access access, std::uint64_t address, std::uint64_t physical, std::size_t size) {
  const std::uint64_t line_size = caches_.config().line.count;
  for (std::size_t done = 0; done < size;) {
    const std::size_t part = std::min<std::uint64_t>(size - done, line_size - (address + done) % line_size);
    const std::uint64_t line = (physical + done) >> line_bits_;
    if (access_line(access == Access::write, address + done, line, part) == nullptr) return false;
    done += part;
  }
  return true;
}

std::byte* CachePort::shortcut(Access access, std::uint64_t address, std::size_t size) {
  const Page& page = slot_for(address);
  const bool write = access == Access::write;
  const bool spans_lines = (address ^ (address + size - 1)) >> line_bits_ != 0;
  if (page.number != address / page_size || (write && !page.writable) || spans_lines) return nullptr;
  CacheWay* way = access_line(write, address, (page.physical + address % page_size) >> line_bits_, size);
  if (way == nullptr) return nullptr;
  std::byte* bytes = page.bytes + address % page_size;
  hits_.remember(address, *way, bytes, page.writable);
  return bytes;
}

void CachePort::count_hits() {
  stalled_ += static_cast<Time::rep>(hits_.loads + hits_.stores) * caches_.config().l1.latency;
  counters_.loads += std::exchange(hits_.loads, 0);
  counters_.stores += std::exchange(hits_.stores, 0);
}

/// Returns the way that holds the line, or null if the access has to be refused.
CacheWay* CachePort::access_line(bool write, std::uint64_t address, std::uint64_t line, std::size_t size) {
  if (awaiting_sample_ != nullptr) return nullptr;
  count_hits();
  const Time now = unstalled_time_ + stalled_;
  const std::uint64_t offset = address & (caches_.config().line.count - 1);
  SharedLine* record = caches_.is_contended(core_, line, write, now) ? log_->find(address - offset) : nullptr;
  if (record != nullptr && record->take_sample()) {
    // The engine tells the program counter only when it stops.
    if (exact_registers_ == nullptr) {
      awaiting_sample_ = record;
      return nullptr;
    }
    take_sample(*record, *exact_registers_);
  }

  const MemorySystem::Cost cost = caches_.access(core_, line, write, now);
  stalled_ += cost.stall;
  if (cost.way.contended) last_contention_ = now;
  // A line that changes hands only now and then gets no record.
  if (record == nullptr && cost.transfer && cost.was_contended) record = &log_->at(address - offset);
  if (record != nullptr) {
    record->record(core_, parts_of(offset, size, caches_.config().line), write, cost.transfer);
    if (cost.transfer) record->stalled += cost.stall;
  }
  return &cost.way;
}

void CachePort::take_sample(SharedLine& record, const Registers& registers) {
  ++record.sites[{registers.pc, registers.x[Registers::link]}];
}

CachePort::Page& CachePort::slot_for(std::uint64_t address) {
  const std::uint64_t number = address / page_size;
  return pages_[(number ^ number / page_slots) % page_slots];
}

void CachePort::remember_page(const Region& region, std::uint64_t address, std::byte* dmi_pointer) {
  if (!region.permissions.read) return;
  const std::uint64_t start = round_down(address, page_size);
  slot_for(address) = {address / page_size, region.physical_of(start), dmi_pointer + (start - region.start),
                       region.permissions.write};
}

void CachePort::forget_pages() {
  pages_.fill({});
  hits_.clear();
}

}  // namespace gpuvp::models
