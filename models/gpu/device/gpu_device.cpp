#include "models/gpu/device/gpu_device.h"

#include <cstring>

#include "models/gpu/device/front_end.h"
#include "models/tlm/systemc_time.h"
#include "models/tlm/transaction.h"

namespace gpuvp::models {
namespace {

constexpr Bytes stack_size = 8_MiB;  // a back end may run kernels on it

}  // namespace

/// The engine times every transfer, and the fetch of a command is part of its launch latency. So the delay that comes
/// back from the bus is not added again.
class GpuDevice::Port final : public DmaPort {
 public:
  explicit Port(tlm::tlm_initiator_socket<64>& socket) : socket_(socket) {}

  bool read(std::uint64_t address, std::span<std::byte> bytes) override {
    return transport(tlm::TLM_READ_COMMAND, address, bytes);
  }

  bool write(std::uint64_t address, std::span<const std::byte> bytes) override {
    return transport(tlm::TLM_WRITE_COMMAND, address, {const_cast<std::byte*>(bytes.data()), bytes.size()});
  }

 private:
  bool transport(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> bytes) {
    prepare(payload_, command, address, bytes);
    sc_core::sc_time delay;
    socket_->b_transport(payload_, delay);
    return payload_.is_response_ok();
  }

  tlm::tlm_initiator_socket<64>& socket_;
  tlm::tlm_generic_payload payload_;
};

GpuDevice::GpuDevice(const sc_core::sc_module_name& name, GpuDescription description, const SharingOptions& sharing,
                     EventSink& events, const std::string& title)
    : sc_module(name),
      port_(std::make_unique<Port>(dma)),
      front_end_(std::make_unique<FrontEnd>(std::move(description), sharing, events, title, *port_)) {
  registers.register_b_transport(this, &GpuDevice::access);
  registers.register_transport_dbg(this, &GpuDevice::inspect);

  sc_core::sc_spawn_options thread;
  thread.set_stack_size(stack_size.count);
  worker_ = sc_core::sc_spawn([this] { work(); }, "work", &thread);

  sc_core::sc_spawn_options method;
  method.spawn_method();
  method.set_sensitivity(&interrupt_changed_);
  sc_core::sc_spawn([this] { interrupt.write(front_end_->interrupt_line()); }, "drive_interrupt", &method);
}

GpuDevice::~GpuDevice() = default;

std::optional<std::uint64_t> GpuDevice::open_context(const ContextOptions& options, ContextOwner& owner,
                                                     Executor& executor) {
  await_pause();
  const std::optional<std::uint64_t> page = front_end_->open_context(options, owner, executor, systemc_now());
  schedule();
  return page;
}

void GpuDevice::close_context(std::uint64_t page) {
  await_pause();
  front_end_->close_context(page, systemc_now());
  schedule();
}

void GpuDevice::release_kernel(std::uint64_t page, std::uint32_t stream) {
  await_pause();
  front_end_->release_kernel(page, StreamId{stream}, systemc_now());
  schedule();
}

const GpuDescription& GpuDevice::description() const { return front_end_->description(); }

bool GpuDevice::has_work() const { return front_end_->next_event() != never; }

bool GpuDevice::interrupted() const { return front_end_->interrupted(); }

Time GpuDevice::busy_time() const {
  // The engine is not woken for the start of a kernel, so it may have yet to learn that it is busy.
  if (!working_) front_end_->catch_up_quietly(systemc_now());
  return front_end_->busy_until(systemc_now());
}

GpuStatistics GpuDevice::finish() { return front_end_->finish(systemc_now()); }

void GpuDevice::access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  std::uint64_t value = 0;
  tlm::tlm_response_status status = check_register_access(payload, sizeof value);
  if (status == tlm::TLM_OK_RESPONSE && !front_end_->read_register(payload.get_address())) {
    status = tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  payload.set_response_status(status);
  if (status != tlm::TLM_OK_RESPONSE) return;

  if (payload.is_read()) {
    inspect(payload);
  } else if (payload.is_write()) {
    std::memcpy(&value, payload.get_data_ptr(), sizeof value);
    const bool line_before = front_end_->interrupt_line();
    if (!front_end_->write_register(payload.get_address(), value, systemc_now() + from_systemc(delay))) {
      payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
    }
    // The line falls with the status, or a handler that has returned would be entered again.
    if (front_end_->interrupt_line() != line_before) interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
    schedule();
  }
}

unsigned GpuDevice::inspect(tlm::tlm_generic_payload& payload) {
  const std::optional<std::uint64_t> value = front_end_->read_register(payload.get_address());
  if (!value || !payload.is_read() || payload.get_data_length() != sizeof *value) return 0;
  std::memcpy(payload.get_data_ptr(), &*value, sizeof *value);
  return sizeof *value;
}

void GpuDevice::work() {
  while (!interrupted()) {
    const bool line_before = front_end_->interrupt_line();
    working_ = true;
    front_end_->advance_to(systemc_now());
    working_ = false;
    if (std::exchange(awaited_, false)) paused_.notify();
    if (front_end_->interrupt_line() && !line_before) interrupt_changed_.notify(to_systemc(description().pcie_latency));
    schedule();
    if (!interrupted()) wait(wake_);
  }
  sc_core::sc_pause();
}

void GpuDevice::schedule() {
  if (working_ || !sc_core::sc_is_running()) return;
  wake_.cancel();
  const Time next = front_end_->next_event();
  if (next != never) wake_.notify(to_systemc(std::max(next - systemc_now(), Time{})));
}

/// Another process meets the device at work only if a memory has made its DMA wait.
void GpuDevice::await_pause() {
  while (working_ && sc_core::sc_get_status() == sc_core::SC_RUNNING &&
         sc_core::sc_get_current_process_handle() != worker_) {
    awaited_ = true;
    sc_core::wait(paused_);
  }
}

}  // namespace gpuvp::models
