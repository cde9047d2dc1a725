# NVIDIA H200 SXM 141GB. docs/gpu-descriptions.md explains the keys; the section of a value says where it comes from.
version: 1
name: h200

# NVIDIA's data sheet, CUDA programming guide and MIG user guide.
data_sheet:
  product: NVIDIA H200
  compute_major: 9
  compute_minor: 0
  sms: 132
  clock: 1980MHz
  threads_per_sm: 2048
  blocks_per_sm: 32
  registers_per_sm: 65536
  shared_per_sm: 228KiB
  shared_reserved_per_block: 1KiB
  fp32_teraflops: 66.9
  fp64_teraflops: 33.5
  tensor_teraflops: 989
  memory_clock: 3201MHz
  memory_bus_bits: 6016
  l2_cache: 60MiB
  hardware_queues: 8
  green_context_sm_step: 8
  mig_slots: 8
  mig_profiles:
    - {name: 1g.18gb, sms: 16, memory: 16GiB, slots: 1, starts: [0, 1, 2, 3, 4, 5, 6]}
    - {name: 1g.35gb, sms: 26, memory: 32.25GiB, slots: 2, starts: [0, 2, 4, 6]}
    - {name: 2g.35gb, sms: 32, memory: 32.25GiB, slots: 2, starts: [0, 2, 4]}
    - {name: 3g.71gb, sms: 60, memory: 69.75GiB, slots: 4, starts: [0, 4]}
    - {name: 4g.71gb, sms: 64, memory: 69.75GiB, slots: 4, starts: [0]}
    - {name: 7g.141gb, sms: 132, memory: 139.8GiB, slots: 8, starts: [0]}

assumed:
  memory: 139.8GiB  # what programs can have of its 141 GB
  memory_bandwidth: 4376GB/s  # 91% of the peak of 4814GB/s, as on the h100
  sm_memory_bandwidth: 64GB/s  # the h100's, at this clock
  copy_engines: 3
  # The h100's, on the same link.
  pinned_to_device: 43.2GB/s
  pinned_to_host: 48.7GB/s
  pcie_both_ways: 54.7GB/s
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
  context_memory: 527MiB  # the h100's, for this many threads
