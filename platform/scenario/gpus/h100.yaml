# NVIDIA H100 SXM5 80GB. docs/gpu-descriptions.md explains the keys; the section of a value says where it comes from.
version: 1
name: h100

# reference/h100/device.csv, cudaMemGetInfo, and profiles of the mixes in reference/h100.
measured:
  product: NVIDIA H100 80GB HBM3
  sms: 132
  clock: 1980MHz
  threads_per_sm: 2048
  blocks_per_sm: 32
  registers_per_sm: 65536
  shared_per_sm: 228KiB
  memory: 79.18GiB
  context_memory: 527MiB
  memory_clock: 2619MHz
  memory_bus_bits: 5120
  memory_bandwidth: 3047GB/s
  sm_memory_bandwidth: 64GB/s
  l2_cache: 50MiB
  copy_engines: 3
  pinned_to_device: 43.2GB/s
  pinned_to_host: 48.7GB/s
  pageable_to_device: 6.72GB/s
  pageable_to_host: 9.59GB/s
  pcie_both_ways: 54.7GB/s
  context_creation: 245.5ms
  launch_call: 3.463us
  sync_call: 0.486us
  malloc_call: 64.8us
  kernel_gap: 1us
  time_slice: 2090us
  context_switch: 152us
  block_save: 37us
  block_restore: 60us

data_sheet:
  compute_major: 9
  compute_minor: 0
  shared_reserved_per_block: 1KiB
  fp32_teraflops: 66.9
  fp64_teraflops: 33.5
  tensor_teraflops: 989
  hardware_queues: 8
  green_context_sm_step: 8
  mig_slots: 8
  mig_profiles:
    - {name: 1g.10gb, sms: 16, memory: 9.75GiB, slots: 1, starts: [0, 1, 2, 3, 4, 5, 6]}
    - {name: 1g.20gb, sms: 26, memory: 19.62GiB, slots: 2, starts: [0, 2, 4, 6]}
    - {name: 2g.20gb, sms: 32, memory: 19.62GiB, slots: 2, starts: [0, 2, 4]}
    - {name: 3g.40gb, sms: 60, memory: 39.5GiB, slots: 4, starts: [0, 4]}
    - {name: 4g.40gb, sms: 64, memory: 39.5GiB, slots: 4, starts: [0]}
    - {name: 7g.80gb, sms: 132, memory: 79.25GiB, slots: 8, starts: [0]}

assumed:
  # Only sums were measured: 9.15us for a launch and a synchronisation, and about 8us for a small copy and one.
  pcie_latency: 0.5us
  launch_latency: 3us
  empty_kernel: 1.2us
  copy_setup: 2us
