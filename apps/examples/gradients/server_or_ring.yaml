# As GPUs are added, what happens to a training step with a parameter server, and with a ring all-reduce?
# Try: gpuvp sweep server_or_ring.yaml --vary tenants.training.ranks=2,4,8,16,32 --vary case=parameter_server,ring
version: 1
nodes: 32
network: {preset: infiniband}
tenants:
  training: {program: gradients.cu, ranks: 8}
cases:
  parameter_server: {tenants.training.collectives: naive}
  ring: {tenants.training.collectives: ring}
