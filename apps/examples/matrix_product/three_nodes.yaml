# When do three nodes multiply two matrices faster than one?
# Try: gpuvp sweep three_nodes.yaml --backend cpu --vary gpu.model=t4,h100 --vary case=one_node,infiniband,ethernet
version: 1
nodes: 3
gpu: {model: t4}
tenants:
  product: {program: matrix_product.cu, ranks: 3}
cases:
  one_node: {tenants.product.ranks: 1}
  infiniband: {network.preset: infiniband}
  ethernet: {network.preset: ethernet}
