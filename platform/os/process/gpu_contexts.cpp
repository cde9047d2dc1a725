#include "platform/os/process/gpu_contexts.h"

#include <unistd.h>

#include "platform/os/process/layout.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

std::uint64_t register_address(std::uint64_t device) { return layout::device_registers + device * abi::page_size; }

}  // namespace

std::uint64_t GpuContexts::open(std::uint64_t device) {
  if (device >= device_count()) throw ErrnoError(ENODEV);
  if (open_.contains(device)) throw ErrnoError(EBUSY);
  const std::optional<GpuContext> context =
      process_.os().gpu_driver().open_context(access_.gpus[device], access_.options, *this, *access_.executor);
  if (!context) throw ErrnoError(ENOMEM);
  open_[device] = *context;
  process_.memory().map_device(register_address(device), abi::page_size, context->registers, models::read_write);
  return register_address(device);
}

void GpuContexts::close(std::uint64_t device) {
  process_.os().gpu_driver().close_context(at(device));
  process_.memory().unmap(register_address(device), abi::page_size);
  open_.erase(device);
}

void GpuContexts::close_all() {
  while (!open_.empty()) close(open_.begin()->first);
}

const GpuContext& GpuContexts::at(std::uint64_t device) const {
  const auto context = open_.find(device);
  if (context == open_.end()) throw ErrnoError(ENODEV);
  return context->second;
}

std::optional<models::BusRange> GpuContexts::translate(std::uint64_t address, Bytes size, bool for_writing) {
  const auto part =
      process_.memory().usable(address, size.count, for_writing ? models::Access::write : models::Access::read);
  return part ? std::optional(models::BusRange{part->physical, {part->size}}) : std::nullopt;
}

void GpuContexts::kernel_printed(std::string_view standard_output, std::string_view standard_error) {
  print(STDOUT_FILENO, standard_output);
  print(STDERR_FILENO, standard_error);
}

void GpuContexts::print(int descriptor, std::string_view text) {
  try {
    if (!text.empty()) process_.descriptors().at(descriptor)->write(std::as_bytes(std::span(text)));
  } catch (const ErrnoError&) {
    // The program has closed the stream, and there is no call to fail.
  }
}

void GpuContexts::context_faulted(abi::Fault kind, std::string_view message) {
  switch (kind) {
    case abi::Fault::trap:
    case abi::Fault::assertion:
      return process_.record(Incident::Kind::deliberate_stop, message);
    case abi::Fault::watchdog:
      return process_.record(Incident::Kind::beyond_the_platform,
                             std::string(message) + ". If it is only slow, raise gpu.watchdog");
    case abi::Fault::unsupported:
      return process_.record(Incident::Kind::beyond_the_platform, message);
    default:
      return process_.record(Incident::Kind::program_error, message);
  }
}

void GpuContexts::backend_failed(abi::Fault kind, std::string_view message) {
  process_.record(kind == abi::Fault::backend_lost ? Incident::Kind::backend_lost : Incident::Kind::beyond_the_platform,
                  message);
  process_.abandon();
}

}  // namespace gpuvp::platform
