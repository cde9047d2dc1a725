# NVIDIA A100 SXM4 40GB. docs/gpu-descriptions.md explains the keys; the section of a value says where it comes from.
version: 1
name: a100-40gb

# NVIDIA's data sheet, CUDA programming guide and MIG user guide.
data_sheet:
  product: NVIDIA A100-SXM4-40GB
  compute_major: 8
  compute_minor: 0
  sms: 108
  clock: 1410MHz
  threads_per_sm: 2048
  blocks_per_sm: 32
  registers_per_sm: 65536
  shared_per_sm: 164KiB
  shared_reserved_per_block: 1KiB
  fp32_teraflops: 19.5
  fp64_teraflops: 9.7
  tensor_teraflops: 312
  memory_clock: 1215MHz
  memory_bus_bits: 5120
  l2_cache: 40MiB
  hardware_queues: 8
  green_context_sm_step: 2
  mig_slots: 8
  mig_profiles:
    - {name: 1g.5gb, sms: 14, memory: 4.75GiB, slots: 1, starts: [0, 1, 2, 3, 4, 5, 6]}
    - {name: 1g.10gb, sms: 14, memory: 9.75GiB, slots: 2, starts: [0, 2, 4, 6]}
    - {name: 2g.10gb, sms: 28, memory: 9.75GiB, slots: 2, starts: [0, 2, 4]}
    - {name: 3g.20gb, sms: 42, memory: 19.5GiB, slots: 4, starts: [0, 4]}
    - {name: 4g.20gb, sms: 56, memory: 19.5GiB, slots: 4, starts: [0]}
    - {name: 7g.40gb, sms: 98, memory: 39.25GiB, slots: 8, starts: [0]}

assumed:
  memory: 39.5GiB  # what programs can have of its 40 GB
  memory_bandwidth: 1413GB/s  # 91% of the peak of 1555GB/s, as on the h100
  sm_memory_bandwidth: 46GB/s  # the h100's, at this clock
  copy_engines: 3
  # Usual for 16 lanes of PCIe 4.
  pinned_to_device: 24GB/s
  pinned_to_host: 25GB/s
  pcie_both_ways: 40GB/s
  # The h100's.
  pageable_to_device: 6.72GB/s
  pageable_to_host: 9.59GB/s
  pcie_latency: 0.5us
  copy_setup: 2us
  context_creation: 245.5ms
  launch_call: 3.463us
  sync_call: 0.486us
  malloc_call: 64.8us
  launch_latency: 3us
  kernel_gap: 1us
  empty_kernel: 1.2us
  time_slice: 2090us
  context_switch: 152us
  block_save: 37us
  block_restore: 60us
  context_memory: 426MiB  # the h100's, for this many threads
