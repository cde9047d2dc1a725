# Which costs a job that hardly communicates more: a slow network, or one slow node?
# Try: gpuvp sweep slow_node.yaml --backend cpu --vary case=one_node,infiniband,ethernet,slow_node
version: 1
nodes: 4
gpu: {model: t4}
tenants:
  needles: {program: buffon.cu, ranks: 4}
cases:
  one_node: {tenants.needles.ranks: 1}
  infiniband: {network.preset: infiniband}
  ethernet: {network.preset: ethernet}
  slow_node: {events: [{at: 0s, node: 3, action: slow, factor: 2}]}
