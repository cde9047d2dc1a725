#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/cpu/cpu.h"
#include "platform/os/task.h"

namespace gpuvp::platform {

/// One of the scenario's `devices`, as the operating system finds it.
struct DevicePort {
  std::string name;
  std::uint64_t registers = 0;  ///< on the bus
  Bytes size;
  std::optional<unsigned> line;
};

/// Leaves devices to programs, as Linux's uio_pdrv_genirq does. Only a program knows how to make a device lower its
/// line, so the handler counts the interrupt and masks the line until a program asks for it again.
class UioDriver {
 public:
  /// Masks or unmasks a line of the interrupt controller.
  using SetLine = std::function<void(models::Cpu&, unsigned line, bool enabled)>;

  UioDriver(std::vector<DevicePort> devices, SetLine set_line)
      : devices_(std::move(devices)), counts_(devices_.size()), set_line_(std::move(set_line)) {}

  const std::vector<DevicePort>& devices() const { return devices_; }
  /// Of interrupts since the node started.
  std::uint32_t count(unsigned device) const { return counts_[device]; }
  void enable(unsigned device, bool enabled, models::Cpu& cpu) { set_line_(cpu, *devices_[device].line, enabled); }

  /// Calls `wake` at the next interrupt of the device. That ends the task's waits for other devices too.
  void wait(const Task& task, unsigned device, std::function<void()> wake);
  void cancel_waits(const Task& task);
  bool has_waiters() const { return !waiters_.empty(); }

  void handle_interrupt(unsigned line, models::Cpu& cpu);

 private:
  struct Waiter {
    const Task* task;
    unsigned device;
    std::function<void()> wake;
  };

  std::vector<DevicePort> devices_;
  std::vector<std::uint32_t> counts_;
  SetLine set_line_;
  std::vector<Waiter> waiters_;
};

}  // namespace gpuvp::platform
