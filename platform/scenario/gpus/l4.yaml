# NVIDIA L4 24GB. docs/gpu-descriptions.md explains the keys; the section of a value says where it comes from.
version: 1
name: l4

# NVIDIA's data sheet, CUDA programming guide.
data_sheet:
  product: NVIDIA L4
  compute_major: 8
  compute_minor: 9
  sms: 58
  clock: 2040MHz
  threads_per_sm: 1536
  blocks_per_sm: 24
  registers_per_sm: 65536
  shared_per_sm: 100KiB
  shared_reserved_per_block: 1KiB
  fp32_teraflops: 30.3
  fp64_teraflops: 0.473
  tensor_teraflops: 121
  memory_clock: 6251MHz
  memory_bus_bits: 192
  l2_cache: 48MiB
  hardware_queues: 8
  green_context_sm_step: 2
  mig_slots: 0
  mig_profiles: []

assumed:
  memory: 22GiB  # what programs can have of its 24 GB
  memory_bandwidth: 273GB/s  # 91% of the peak of 300GB/s, as on the h100
  sm_memory_bandwidth: 66GB/s  # the h100's, at this clock
  copy_engines: 2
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
  context_memory: 172MiB  # the h100's, for this many threads
