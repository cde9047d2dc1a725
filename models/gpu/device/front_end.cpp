#include "models/gpu/device/front_end.h"

#include <algorithm>

namespace gpuvp::models {
namespace {

/// Offsets beyond the registers of a page must not wrap round to one of them.
template <class Register>
Register register_at(std::uint64_t offset) {
  return static_cast<Register>(std::min<std::uint64_t>(offset % abi::page_size, UINT8_MAX));
}

}  // namespace

FrontEnd::FrontEnd(GpuDescription description, const SharingOptions& sharing, EventSink& events,
                   const std::string& title, DmaPort& port)
    : gpu_{GpuEngine(std::move(description), sharing, events, title), port}, sharing_(sharing), contexts_(1) {
  gpu_.memory.size = gpu_.engine.description().memory;
}

std::optional<std::uint64_t> FrontEnd::open_context(const ContextOptions& options, ContextOwner& owner,
                                                    Executor& executor, Time now) {
  const std::size_t number = std::find(contexts_.begin() + 1, contexts_.end(), nullptr) - contexts_.begin();
  if (number == abi::page_count) return {};
  catch_up_quietly(now);
  const Partition partition = partition_of(description(), sharing_, options.sharing);
  auto context = std::make_unique<GpuContext>(gpu_, options, partition, owner, executor);
  if (!context->fits()) return {};
  contexts_.resize(std::max(contexts_.size(), number + 1));
  contexts_[number] = std::move(context);
  return number * abi::page_size;
}

void FrontEnd::close_context(std::uint64_t page, Time now) {
  GpuContext* context = context_at(page);
  if (context == nullptr) return;
  catch_up_quietly(now);
  context->close();
  contexts_[page / abi::page_size].reset();
  drop_needless_appointments();
}

void FrontEnd::release_kernel(std::uint64_t page, StreamId stream, Time now) {
  catch_up_quietly(now);
  if (GpuContext* context = context_at(page)) context->release_kernel(stream);
}

GpuStatistics FrontEnd::finish(Time now) {
  catch_up_quietly(now);
  gpu_.engine.flush_timeline();
  return gpu_.engine.statistics();
}

std::optional<std::uint64_t> FrontEnd::read_register(std::uint64_t offset) const {
  if (const GpuContext* context = context_at(offset)) {
    return context->read_register(register_at<abi::ContextRegister>(offset));
  }
  if (offset >= abi::page_size) return {};
  switch (register_at<abi::GlobalRegister>(offset)) {
    case abi::GlobalRegister::identity:
      return abi::gpuvp_identity;
    case abi::GlobalRegister::version:
      return abi::current_version;
    case abi::GlobalRegister::interrupt_status:
      return gpu_.interrupt_status;
    case abi::GlobalRegister::interrupt_acknowledge:
      return 0;
  }
  return {};
}

bool FrontEnd::write_register(std::uint64_t offset, std::uint64_t value, Time arrival) {
  if (offset == static_cast<std::uint64_t>(abi::GlobalRegister::interrupt_acknowledge)) {
    gpu_.interrupt_status &= ~value;
    return true;
  }
  GpuContext* context = context_at(offset);
  if (context == nullptr) return false;
  const Time due_before = context->next_command_due();
  if (!context->write_register(register_at<abi::ContextRegister>(offset), value, arrival)) return false;
  if (context->next_command_due() != due_before) make_appointment(offset);
  return true;
}

Time FrontEnd::next_event() const { return gpu_.interrupted ? never : next_due(); }

Time FrontEnd::next_due() const {
  return std::min(gpu_.engine.next_event(), appointments_.empty() ? never : appointments_.top().first);
}

void FrontEnd::advance_to(Time now) {
  for (Time next = next_event(); next <= now; next = next_event()) {
    gpu_.engine.advance_to(std::max(next, gpu_.engine.now()));
    while (!appointments_.empty() && appointments_.top().first <= next) {
      const std::uint64_t page = appointments_.top().second;
      appointments_.pop();
      if (GpuContext* context = context_at(page)) {
        context->run_commands();
        make_appointment(page);
      }
    }
    if (std::exchange(gpu_.has_new_fault, false)) report_faults();
  }
}

GpuContext* FrontEnd::context_at(std::uint64_t offset) const {
  const std::uint64_t number = offset / abi::page_size;
  return number < contexts_.size() ? contexts_[number].get() : nullptr;
}

void FrontEnd::make_appointment(std::uint64_t page) {
  const Time due = context_at(page)->next_command_due();
  if (due != never) appointments_.emplace(due, round_down(page, abi::page_size));
}

void FrontEnd::drop_needless_appointments() {
  appointments_ = {};
  for (std::size_t number = 1; number < contexts_.size(); ++number) {
    if (contexts_[number]) make_appointment(number * abi::page_size);
  }
}

void FrontEnd::report_faults() {
  // An owner may open and close contexts when it hears of one.
  for (std::size_t number = 1; number < contexts_.size(); ++number) {
    const std::optional<ContextFault> fault = contexts_[number] ? contexts_[number]->take_new_fault() : std::nullopt;
    if (!fault) continue;
    ContextOwner& owner = contexts_[number]->owner();
    if (fault->kind() == abi::Fault::backend_lost || fault->kind() == abi::Fault::backend_refused) {
      owner.backend_failed(fault->kind(), fault->what());
    } else {
      owner.context_faulted(fault->kind(), fault->what());
    }
  }
  drop_needless_appointments();
}

/// Moves the engine's clock as near to `now` as it can go with no event, for a caller that may be unable to do DMA.
void FrontEnd::catch_up_quietly(Time now) {
  const Time time = std::min(now, next_due() - Time{1});
  if (time > gpu_.engine.now()) gpu_.engine.advance_to(time);
}

}  // namespace gpuvp::models
