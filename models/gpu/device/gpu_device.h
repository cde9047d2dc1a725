#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <systemc>
#include <tlm>

#include "base/event_sink.h"
#include "models/gpu/description.h"
#include "models/gpu/device/context_owner.h"
#include "models/gpu/device/executor.h"
#include "models/gpu/statistics.h"

namespace gpuvp::models {

class FrontEnd;

/// A GPU on the bus, with the registers and commands of abi.h. It has no events while it is idle.
///
/// All its DMA is blocking transport, never DMI, so a memory can watch for the writes of progress words and replies.
class GpuDevice : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<GpuDevice, 64> registers{"registers"};  ///< abi::register_window_size bytes, from 0
  tlm_utils::simple_initiator_socket<GpuDevice, 64> dma{"dma"};
  sc_core::sc_out<bool> interrupt{"interrupt"};

  /// `title`, such as "GPU 0", heads its rows in the timeline.
  GpuDevice(const sc_core::sc_module_name& name, GpuDescription description, const SharingOptions& sharing,
            EventSink& events, const std::string& title);
  ~GpuDevice() override;

  /// Returns the offset of the context's page of registers, or none if the GPU has no room for another context.
  /// `owner` and `executor` must last until it is closed.
  std::optional<std::uint64_t> open_context(const ContextOptions& options, ContextOwner& owner, Executor& executor);
  /// Drops the context's work and frees its memory.
  void close_context(std::uint64_t page);
  /// Lets the open-ended kernel of that stream end. It stands for the peers' writes that such a kernel polls for.
  void release_kernel(std::uint64_t page, std::uint32_t stream);

  const GpuDescription& description() const;
  /// Whether anything more will happen without a further register write.
  bool has_work() const;
  /// True once a back end has thrown Interrupted. The device has then called sc_pause, and does nothing more.
  bool interrupted() const;
  /// How long it has had a kernel running.
  Time busy_time() const;
  /// The figures up to now. Call it once the simulation has ended: it also ends the timeline's unfinished spans.
  GpuStatistics finish();

 private:
  class Port;

  void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned inspect(tlm::tlm_generic_payload& payload);
  void work();
  void schedule();
  void await_pause();

  std::unique_ptr<Port> port_;
  std::unique_ptr<FrontEnd> front_end_;
  sc_core::sc_process_handle worker_;
  sc_core::sc_event wake_, interrupt_changed_, paused_;
  bool working_ = false, awaited_ = false;
};

}  // namespace gpuvp::models
