# Where are the forces found fastest: on eight cores, on a GPU, or as dataflow components on two such nodes?
# Try: gpuvp sweep three_ways.yaml --vary tenants.molecules.args=4,32,128 --vary case=threads,gpu,dataflow
version: 1
cpu: {cores: 8}
tenants:
  molecules: {program: threads.cpp}
cases:
  threads: {tenants.molecules.program: threads.cpp}
  gpu: {tenants.molecules.program: gpu.cu}
  dataflow: {tenants.molecules: {program: components.cu, ranks: 2}, nodes: 2}
