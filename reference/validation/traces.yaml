gpu: {model: card.yaml, sharing: time-slice}
tenants:
  matmul: {trace: ../h100/traces/matmul_fp32.json.gz, gpu_memory: 1GiB, native: python3 steps.py matmul_fp32}
  elementwise: {trace: ../h100/traces/elementwise.json.gz, gpu_memory: 2GiB, native: python3 steps.py elementwise}
