# Four unlike GPUs share a batch of work. What is gained by handing it out as they go, and not in equal parts?
# Try: gpuvp sweep unlike_gpus.yaml --vary case=static,central,two_level
version: 1
nodes:
  - {gpu: {model: h100}}
  - {gpu: {model: a100}}
  - {gpu: {model: l4}}
  - {gpu: {model: t4}}
tenants:
  products: {program: batched_products.cu, ranks: 4}
cases:
  static: {tenants.products.args: static}
  central: {tenants.products.args: central}
  two_level: {tenants.products.args: two-level}
