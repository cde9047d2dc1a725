# How much does one crowded GPU cost data-parallel training on eight nodes?
# One rank's trace of ResNet-50 stands for all eight, and their all-reduces cross the simulated network.
# Each waits for the slowest, so the neighbour on node 3 slows them all.
# Try --set case=alone, and add --set network.preset=ethernet or --set network.bandwidth=1GB/s.
# Or try --set case=slow_node, in which node 3 has no neighbour, and runs at half its speed.
version: 1
duration: 2s
nodes: 8
network: {preset: infiniband}
tenants:
  training:
    trace: h100/resnet50_rank0.json.gz
    ranks: 8
    gpu_memory: 13GiB
  neighbour:
    trace: h100/matmul_fp32.json.gz
    step_time: 10.669ms
    gpu_memory: 1GiB
    node: 3
cases:
  alone: {tenants.neighbour: null}
  slow_node: {tenants.neighbour: null, events: [{at: 0s, node: 3, action: slow, factor: 2}]}
