#include "platform/os/uio_driver.h"

#include <algorithm>

namespace gpuvp::platform {

void UioDriver::wait(const Task& task, unsigned device, std::function<void()> wake) {
  waiters_.push_back({&task, device, std::move(wake)});
}

void UioDriver::cancel_waits(const Task& task) {
  std::erase_if(waiters_, [&](const Waiter& waiter) { return waiter.task == &task; });
}

void UioDriver::handle_interrupt(unsigned line, models::Cpu& cpu) {
  const unsigned device = std::ranges::find(devices_, line, &DevicePort::line) - devices_.begin();
  enable(device, false, cpu);
  ++counts_[device];
  for (;;) {
    const auto next = std::ranges::find(waiters_, device, &Waiter::device);
    if (next == waiters_.end()) return;
    const Waiter waiter = *next;
    cancel_waits(*waiter.task);
    waiter.wake();
  }
}

}  // namespace gpuvp::platform
