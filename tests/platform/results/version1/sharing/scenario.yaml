version: 1
duration: 200ms
cpu: {cores: 2}
tenants:
  batch: {trace: ../../../../../reference/h100/traces/matmul_fp32.json.gz, gpu_memory: 1GiB}
  service: {trace: ../../../../../reference/h100/traces/elementwise.json.gz, gpu_memory: 2GiB, period: 25ms, deadline: 15ms}
  finishes: {program: ../../../../apps/programs/linux.cpp, args: [exceptions]}
  crashes: {program: ../../../../apps/programs/linux.cpp, args: [null_pointer]}
