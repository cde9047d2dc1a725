version: 1
nodes: 3
cpu: {cores: 2, caches: true}
events: [{at: 1ms, node: 1, action: fail}]
network: {failure_detection: 2ms}
tenants:
  job: {program: ../../../mpi/programs/mishaps.c, args: [survive], ranks: 3}
  threads: {program: ../../../../apps/programs/multicore.cpp, args: [counters, stores, 1], node: 2}
