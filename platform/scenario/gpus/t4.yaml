# NVIDIA T4 16GB. docs/gpu-descriptions.md explains the keys; the section of a value says where it comes from.
version: 1
name: t4

# NVIDIA's data sheet, CUDA programming guide.
data_sheet:
  product: Tesla T4
  compute_major: 7
  compute_minor: 5
  sms: 40
  clock: 1590MHz
  threads_per_sm: 1024
  blocks_per_sm: 16
  registers_per_sm: 65536
  shared_per_sm: 64KiB
  shared_reserved_per_block: 0KiB
  fp32_teraflops: 8.1
  fp64_teraflops: 0.254
  tensor_teraflops: 65
  memory_clock: 5001MHz
  memory_bus_bits: 256
  l2_cache: 4MiB
  hardware_queues: 8
  green_context_sm_step: 2
  mig_slots: 0
  mig_profiles: []

assumed:
  memory: 14.6GiB  # what programs can have of its 16 GB
  memory_bandwidth: 291GB/s  # 91% of the peak of 320GB/s, as on the h100
  sm_memory_bandwidth: 51GB/s  # the h100's, at this clock
  copy_engines: 3
  # Usual for 16 lanes of PCIe 3.
  pinned_to_device: 12GB/s
  pinned_to_host: 13GB/s
  pcie_both_ways: 20GB/s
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
  context_memory: 78MiB  # the h100's, for this many threads
