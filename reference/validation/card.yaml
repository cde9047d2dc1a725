# Made by gpuvp calibrate on 2026-12-25, with driver 580.178.04. What calls and copies cost depends on the host too.
version: 1
name: "card"

measured:
  product: "NVIDIA H100 80GB HBM3"
  compute_major: 9
  compute_minor: 0
  sms: 132
  clock: 1980MHz
  threads_per_sm: 2048
  blocks_per_sm: 32
  registers_per_sm: 65536
  shared_per_sm: 233472B
  shared_reserved_per_block: 1024B
  memory: 81079.00MiB
  context_memory: 526.81MiB
  memory_clock: 2619MHz
  memory_bus_bits: 5120
  memory_bandwidth: 3022.58GB/s
  sm_memory_bandwidth: 76.20GB/s
  l2_cache: 50.00MiB
  copy_engines: 3
  pinned_to_device: 55.11GB/s
  pinned_to_host: 55.19GB/s
  pageable_to_device: 8.06GB/s
  pageable_to_host: 15.10GB/s
  pcie_both_ways: 96.84GB/s
  copy_setup: 0.790us
  context_creation: 297241.658us
  launch_call: 3.718us
  sync_call: 0.375us
  malloc_call: 34.927us
  launch_latency: 3.013us
  kernel_gap: 0.847us
  time_slice: 2090.496us
  context_switch: 151.328us
  block_save: 36.592us
  block_restore: 36.128us

# From the built-in h100.
assumed:
  fp32_teraflops: 66.9
  fp64_teraflops: 33.5
  tensor_teraflops: 989
  pcie_latency: 0.500us
  empty_kernel: 1.200us
  hardware_queues: 8
  green_context_sm_step: 8
  mig_slots: 8
  mig_profiles: [
    {name: "1g.10gb", sms: 16, memory: 9984.00MiB, slots: 1, starts: [0, 1, 2, 3, 4, 5, 6]},
    {name: "1g.20gb", sms: 26, memory: 20090.88MiB, slots: 2, starts: [0, 2, 4, 6]},
    {name: "2g.20gb", sms: 32, memory: 20090.88MiB, slots: 2, starts: [0, 2, 4]},
    {name: "3g.40gb", sms: 60, memory: 40448.00MiB, slots: 4, starts: [0, 4]},
    {name: "4g.40gb", sms: 64, memory: 40448.00MiB, slots: 4, starts: [0]},
    {name: "7g.80gb", sms: 132, memory: 81152.00MiB, slots: 8, starts: [0]}]
