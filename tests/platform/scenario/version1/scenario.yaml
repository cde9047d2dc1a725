# Every key of version 1. Later releases must read this file as it stands.
version: 1
seed: 7
duration: 3s
cpu: {cores: 8, clock: 3GHz, scheduler: fair, caches: false, quantum: 2us, dmi: false}
gpu:
  - {model: h100, count: 2, sharing: mps, watchdog: 1min}
  - {model: gpu.yaml, sharing: mutex, permits: 2, time_slice: 1ms}
nodes: 1
network: {preset: infiniband, gpudirect: true}
plugins: []
devices: []
events: []
tenants:
  solver:
    program: solver
    args: [-n, 5, two words]
    env: {OMP_NUM_THREADS: 4}
    stdin: trace.json
    files: [..]
    ranks: 1
    start: 10ms
    node: 0
    gpus: [2, 0]
    affinity: [1, 0]
    gpu_memory_limit: 2GiB
  trainer:
    trace: [trace.json]
    step_time: 60.1ms
    period: 100ms
    gpu_memory: 30GiB
    sm_share: 50%
    weight: 2.5
  service:
    trace: trace.json
    replicas: 2
    arrivals: 200/s
    priority: 1
    deadline: 20ms
    mig: 1g.10gb
cases:
  split: {gpu.0.sharing: green-context, tenants.trainer.sm_share: 70%, tenants.service.sm_share: 25%}
