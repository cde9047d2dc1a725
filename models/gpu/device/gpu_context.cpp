#include "models/gpu/device/gpu_context.h"

#include <algorithm>

namespace gpuvp::models {
namespace {

/// How every request starts.
struct RequestStart {
  abi::Header header;
  abi::Reply reply;
};

}  // namespace

GpuContext::GpuContext(SharedGpu& gpu, const ContextOptions& options, const Partition& partition, ContextOwner& owner,
                       Executor& executor)
    : gpu_(gpu),
      owner_(owner),
      host_(gpu.port, owner),
      own_memory_{partition.memory.value_or(Bytes{})},
      memory_(partition.memory ? own_memory_ : gpu.memory, options.memory_limit),
      requests_(gpu.engine.description(), partition.sms, memory_, executor, host_) {
  // Rounded down, so that whatever `check_sharing` found to fit does.
  const Bytes held = options.sharing.gpu_memory.value_or(gpu.engine.description().context_memory);
  if (!memory_.allocate({round_down(held.count, MemoryAccount::granule.count)})) return;
  id_ = gpu.engine.open_context(options.sharing, *this);
  streams_.emplace(gpu.engine, *id_, executor, host_, owner);
}

std::optional<std::uint64_t> GpuContext::read_register(abi::ContextRegister which) const {
  switch (which) {
    case abi::ContextRegister::ring_address:
      return ring_.address();
    case abi::ContextRegister::ring_size:
      return ring_.size();
    case abi::ContextRegister::doorbell:
      return ring_.doorbell();
    case abi::ContextRegister::fetched:
      return ring_.fetched();
    case abi::ContextRegister::interrupt_enable:
      return interrupt_enabled_;
    case abi::ContextRegister::fault:
      return static_cast<std::uint64_t>(fault_ ? fault_->kind() : abi::Fault::none);
  }
  return {};
}

bool GpuContext::write_register(abi::ContextRegister which, std::uint64_t value, Time arrival) {
  switch (which) {
    case abi::ContextRegister::ring_address:
      ring_.set_address(value);
      return true;
    case abi::ContextRegister::ring_size:
      ring_.restart(value);
      return true;
    case abi::ContextRegister::doorbell:
      ring_.ring(value, arrival);
      return true;
    case abi::ContextRegister::interrupt_enable:
      interrupt_enabled_ = (value & 1) != 0;
      return true;
    default:
      return false;
  }
}

template <class Work>
void GpuContext::containing_faults(Work work) {
  const auto fail = [&](const ContextFault& fault) {
    if (fault_) return;
    fault_ = fault;
    gpu_.has_new_fault = true;
  };
  try {
    work();
  } catch (const ContextFault& fault) {
    fail(fault);
  } catch (const UnavailableError& error) {
    fail({abi::Fault::backend_lost, error.what()});
  } catch (const Error& error) {
    fail({abi::Fault::launch_failure, error.what()});
  } catch (const Interrupted&) {
    gpu_.interrupted = true;
  }
}

void GpuContext::run_commands() {
  while (!gpu_.interrupted && ring_.next_due() <= gpu_.engine.now()) {
    containing_faults([&] { run(ring_.next(host_)); });
  }
}

void GpuContext::run(const Command& command) {
  if (RequestServer::is_request(command.opcode)) {
    answer(command);
  } else if (fault_) {
    if (command.opcode != abi::Opcode::create_stream) return;
    const std::uint64_t progress = command.as<abi::CreateStream>().progress;
    if (progress != 0) host_.write_value(progress, abi::failed_progress);
    raise_interrupt();
  } else if (command.opcode == abi::Opcode::hold_until) {
    const Time rung = std::max(Time{command.as<abi::HoldUntil>().time}, Time{});
    ring_.hold_until(later_by(rung, gpu_.engine.description().pcie_latency));
  } else if (command.opcode == abi::Opcode::set_deadline) {
    gpu_.engine.set_deadline(*id_, Time{command.as<abi::SetDeadline>().due});
  } else {
    streams_->accept(command);
  }
}

void GpuContext::answer(const Command& request) {
  const abi::Reply reply = request.as<RequestStart>().reply;
  abi::Status status = abi::Status::context_failed;
  if (!fault_) containing_faults([&] { status = requests_.serve(request); });
  if (gpu_.interrupted) return;
  host_.write_value(reply.status, status);
  raise_interrupt();
}

KernelCost GpuContext::kernel_ready(StreamId stream, std::uint64_t /*tag*/) {
  KernelCost cost{.name = "(not run)", .duration = gpu_.engine.description().empty_kernel};
  if (!is_stopped()) containing_faults([&] { cost = streams_->start_kernel(stream); });
  return cost;
}

void GpuContext::kernel_moved(StreamId stream, bool is_on_sms) {
  if (!is_stopped()) containing_faults([&] { streams_->kernel_moved(stream, is_on_sms); });
}

void GpuContext::release_kernel(StreamId stream) {
  if (id_) gpu_.engine.release_kernel(*id_, stream);
}

void GpuContext::operation_completed(StreamId stream, std::uint64_t /*tag*/) {
  if (is_stopped()) return;
  containing_faults([&] {
    if (streams_->complete(stream)) raise_interrupt();
  });
}

std::optional<ContextFault> GpuContext::take_new_fault() {
  if (!fault_ || !id_) return {};
  leave_engine();
  ring_.hold_until({});
  streams_->write_failure();
  raise_interrupt();
  return fault_;
}

void GpuContext::close() {
  leave_engine();
  if (!gpu_.interrupted) containing_faults([&] { requests_.unmap_all(); });
}

void GpuContext::leave_engine() {
  if (id_) gpu_.engine.close_context(*id_);
  id_.reset();
}

void GpuContext::raise_interrupt() {
  if (interrupt_enabled_) gpu_.interrupt_status |= abi::progress_interrupt;
}

}  // namespace gpuvp::models
