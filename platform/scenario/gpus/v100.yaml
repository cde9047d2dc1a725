# NVIDIA V100 SXM2 32GB. docs/gpu-descriptions.md explains the keys; the section of a value says where it comes from.
version: 1
name: v100

# NVIDIA's data sheet, CUDA programming guide.
data_sheet:
  product: Tesla V100-SXM2-32GB
  compute_major: 7
  compute_minor: 0
  sms: 80
  clock: 1530MHz
  threads_per_sm: 2048
  blocks_per_sm: 32
  registers_per_sm: 65536
  shared_per_sm: 96KiB
  shared_reserved_per_block: 0KiB
  fp32_teraflops: 15.7
  fp64_teraflops: 7.8
  tensor_teraflops: 125
  memory_clock: 877MHz
  memory_bus_bits: 4096
  l2_cache: 6MiB
  hardware_queues: 8
  green_context_sm_step: 2
  mig_slots: 0
  mig_profiles: []

assumed:
  memory: 31.7GiB  # what programs can have of its 32 GB
  memory_bandwidth: 816GB/s  # 91% of the peak of 898GB/s, as on the h100
  sm_memory_bandwidth: 49GB/s  # the h100's, at this clock
  copy_engines: 2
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
  context_memory: 316MiB  # the h100's, for this many threads
