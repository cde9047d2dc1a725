# From how many molecules on does a GPU find the forces faster than eight cores?
# Try: gpuvp sweep cores_or_gpu.yaml --vary tenants.molecules.args=4,16,64 --vary case=threads,gpu
version: 1
cpu: {cores: 8}
tenants:
  molecules: {program: threads.cpp}
cases:
  threads: {tenants.molecules.program: threads.cpp}
  gpu: {tenants.molecules.program: gpu.cu}
