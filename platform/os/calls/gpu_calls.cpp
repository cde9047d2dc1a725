#include <algorithm>

#include "platform/os/calls/system_call.h"
#include "platform/os/driver_abi.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

void describe(const SystemCall& call, driver::Description request) {
  if (request.version != driver::version) throw ErrnoError(EPROTO);
  request.gpu_count = call.process.gpus().device_count();
  call.memory.put(call[2], request);
}

void open_context(const SystemCall& call, driver::Context request) {
  request.registers = call.process.gpus().open(request.gpu);
  call.memory.put(call[2], request);
}

void wait(const SystemCall& call, const driver::Wait& request) {
  if (request.address % sizeof request.value != 0 || request.mode > driver::WaitMode::interrupt)
    throw ErrnoError(EINVAL);
  const std::optional<models::Region> word =
      call.memory.usable(request.address, sizeof request.value, models::Access::read);
  if (!word) throw ErrnoError(EFAULT);
  const GpuContext context =
      request.mode == driver::WaitMode::interrupt ? call.process.gpus().at(request.gpu) : GpuContext{};
  call.thread.gpu_call = request.caller != 0 ? call.memory.read_string(request.caller) : "a CUDA call";
  call.process.os().gpu_driver().wait(call.thread, call.cpu, {word->physical, request.value, request.mode, context});
}

void report(const SystemCall& call, const driver::Report& request) {
  const std::string text = call.memory.read_string(request.text);
  if (request.severity == driver::Severity::failure) {
    call.process.record(Incident::Kind::beyond_the_platform, text);
  } else {
    call.process.os().events().notice("tenant \"" + call.process.name() + "\": " + text);
  }
}

void spend(const SystemCall& call, driver::Spend request) {
  call.charge(Time{static_cast<Time::rep>(std::min<std::uint64_t>(request.picoseconds, never.count()))});
}

}  // namespace

std::int64_t control_gpu(const SystemCall& call) {
  switch (static_cast<std::uint32_t>(call[1])) {
    case driver::describe:
      describe(call, call.memory.get<driver::Description>(call[2]));
      return 0;
    case driver::open_context:
      open_context(call, call.memory.get<driver::Context>(call[2]));
      return 0;
    case driver::close_context:
      call.process.gpus().close(call.memory.get<driver::Context>(call[2]).gpu);
      return 0;
    case driver::wait:
      wait(call, call.memory.get<driver::Wait>(call[2]));
      return 0;
    case driver::report:
      report(call, call.memory.get<driver::Report>(call[2]));
      return 0;
    case driver::spend:
      spend(call, call.memory.get<driver::Spend>(call[2]));
      return 0;
    default:
      return -ENOTTY;
  }
}

}  // namespace gpuvp::platform
