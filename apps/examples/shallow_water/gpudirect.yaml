# What does GPUDirect save a solver that exchanges halos at every step?
# Try: gpuvp sweep gpudirect.yaml --vary case=gpudirect,copied_by_mpi,copied_by_program
version: 1
nodes: 4
network: {preset: infiniband}
tenants:
  water: {program: shallow_water.cu, ranks: 4}
cases:
  gpudirect: {network.gpudirect: true}
  copied_by_mpi: {network.gpudirect: false}
  copied_by_program: {tenants.water.env: {THROUGH_HOST: 1}}
