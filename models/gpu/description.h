#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace gpuvp::models {

inline constexpr std::uint32_t most_sms = 4096;

/// One size of MIG instance. A card has `GpuDescription::mig_slots` slots, each an equal part of its memory system.
struct MigProfile {
  std::string name;  ///< "3g.40gb"
  std::uint32_t sms = 0;
  Bytes memory;
  std::uint32_t slots = 0;
  std::vector<std::uint32_t> starts;  ///< the slots at which an instance may begin

  template <class Profile, class Visit>
  static void for_each(Profile& profile, Visit visit) {
    visit("name", profile.name);
    visit("sms", profile.sms);
    visit("memory", profile.memory);
    visit("slots", profile.slots);
    visit("starts", profile.starts);
  }
};

/// What the model knows of one kind of card. docs/gpu-descriptions.md explains each key.
struct GpuDescription {
  std::string name;     ///< "h100"
  std::string product;  ///< as the driver gives it: "NVIDIA H100 80GB HBM3"
  std::uint32_t compute_major = 0;
  std::uint32_t compute_minor = 0;

  std::uint32_t sms = 0;
  Frequency clock;
  std::uint32_t threads_per_sm = 0;
  std::uint32_t blocks_per_sm = 0;
  std::uint32_t registers_per_sm = 0;
  Bytes shared_per_sm;
  Bytes shared_reserved_per_block;  ///< the driver's; a block can have the rest of an SM's at most
  double fp32_teraflops = 0;
  double fp64_teraflops = 0;
  double tensor_teraflops = 0;  ///< dense, in half precision

  Bytes memory;
  Bytes context_memory;  ///< what a context takes of it before any allocation
  Frequency memory_clock;
  std::uint32_t memory_bus_bits = 0;
  Bandwidth memory_bandwidth;     ///< what a streaming kernel reaches, reads and writes together
  Bandwidth sm_memory_bandwidth;  ///< the most of it that one SM can draw
  Bytes l2_cache;

  std::uint32_t copy_engines = 0;
  Bandwidth pinned_to_device;
  Bandwidth pinned_to_host;
  Bandwidth pageable_to_device;
  Bandwidth pageable_to_host;
  Bandwidth pcie_both_ways;  ///< the sum of the two directions, when both are busy
  Time pcie_latency{};       ///< one way
  Time copy_setup{};         ///< what a copy or a fill of no bytes takes

  // What calls cost the host thread.
  Time context_creation{};
  Time launch_call{};  ///< also of any other call that queues an operation
  Time sync_call{};    ///< with nothing to wait for
  Time malloc_call{};  ///< cudaMalloc or cudaFree

  Time launch_latency{};  ///< from the doorbell to the start of an operation on an idle GPU
  Time kernel_gap{};      ///< from the end of an operation to the start of the next in its stream
  Time empty_kernel{};    ///< the duration of a kernel that does nothing
  Time time_slice{};
  Time context_switch{};
  Time block_save{};                        ///< what a switch takes more if it preempts blocks that fill the SMs
  Time block_restore{};                     ///< what it takes, out of their context's next slice, to bring them back
  std::uint32_t hardware_queues = 0;        ///< per context
  std::uint32_t green_context_sm_step = 0;  ///< green contexts have a multiple of this many SMs
  std::uint32_t mig_slots = 0;              ///< 0 if the card has no MIG
  std::vector<MigProfile> mig_profiles;

  /// To the other GPUs of its node, such as NVLink. It is the node's, and has no key. Without it they use PCIe.
  struct PeerLink {
    Bandwidth bandwidth;
    Time latency{};
  };
  std::optional<PeerLink> peer_link;

  /// Calls `visit(key, field)` for each field that has a key, so that readers and writers need no list of their own.
  template <class Description, class Visit>
  static void for_each(Description& gpu, Visit visit) {
    visit("product", gpu.product);
    visit("compute_major", gpu.compute_major);
    visit("compute_minor", gpu.compute_minor);
    visit("sms", gpu.sms);
    visit("clock", gpu.clock);
    visit("threads_per_sm", gpu.threads_per_sm);
    visit("blocks_per_sm", gpu.blocks_per_sm);
    visit("registers_per_sm", gpu.registers_per_sm);
    visit("shared_per_sm", gpu.shared_per_sm);
    visit("shared_reserved_per_block", gpu.shared_reserved_per_block);
    visit("fp32_teraflops", gpu.fp32_teraflops);
    visit("fp64_teraflops", gpu.fp64_teraflops);
    visit("tensor_teraflops", gpu.tensor_teraflops);
    visit("memory", gpu.memory);
    visit("context_memory", gpu.context_memory);
    visit("memory_clock", gpu.memory_clock);
    visit("memory_bus_bits", gpu.memory_bus_bits);
    visit("memory_bandwidth", gpu.memory_bandwidth);
    visit("sm_memory_bandwidth", gpu.sm_memory_bandwidth);
    visit("l2_cache", gpu.l2_cache);
    visit("copy_engines", gpu.copy_engines);
    visit("pinned_to_device", gpu.pinned_to_device);
    visit("pinned_to_host", gpu.pinned_to_host);
    visit("pageable_to_device", gpu.pageable_to_device);
    visit("pageable_to_host", gpu.pageable_to_host);
    visit("pcie_both_ways", gpu.pcie_both_ways);
    visit("pcie_latency", gpu.pcie_latency);
    visit("copy_setup", gpu.copy_setup);
    visit("context_creation", gpu.context_creation);
    visit("launch_call", gpu.launch_call);
    visit("sync_call", gpu.sync_call);
    visit("malloc_call", gpu.malloc_call);
    visit("launch_latency", gpu.launch_latency);
    visit("kernel_gap", gpu.kernel_gap);
    visit("empty_kernel", gpu.empty_kernel);
    visit("time_slice", gpu.time_slice);
    visit("context_switch", gpu.context_switch);
    visit("block_save", gpu.block_save);
    visit("block_restore", gpu.block_restore);
    visit("hardware_queues", gpu.hardware_queues);
    visit("green_context_sm_step", gpu.green_context_sm_step);
    visit("mig_slots", gpu.mig_slots);
    visit("mig_profiles", gpu.mig_profiles);
  }
};

/// Throws an InputError that names the key if the model cannot work with `gpu`, as with no SMs or a rate of zero.
void check_description(const GpuDescription& gpu);

}  // namespace gpuvp::models
