# Does the order of an all-to-all's messages matter, when the messages are the same?
# Try: gpuvp sweep ring_or_naive.yaml --vary tenants.transpose.ranks=4,8,16 --vary case=naive,ring
version: 1
nodes: 16
gpu: {count: 0}
network: {preset: infiniband}
tenants:
  transpose: {program: all_to_all.cpp, ranks: 8}
cases:
  naive: {tenants.transpose.collectives: naive}
  ring: {tenants.transpose.collectives: ring}
