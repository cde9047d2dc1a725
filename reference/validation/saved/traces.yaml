format: gpuvp measurement
version: 1
card: "NVIDIA H100 80GB HBM3"
driver: "580.178.04"
date: "2026-12-25"
window: 1000000.000us
tenants:
  "matmul":
    settings:
      native: "python3 steps.py matmul_fp32"
      sharing: "time-slice"
      trace: "matmul_fp32.json.gz"
    sources:
      "../h100/traces/matmul_fp32.json.gz": 81a725e3497339bb
      "steps.py": 92bd0f2a61e6b6e7
    runs: [23256.449us, 23261.051us, 23254.914us]
    spread: 0.03%
    marks: {waits_for: device, alone: 10559.978us}
  "elementwise":
    settings:
      native: "python3 steps.py elementwise"
      sharing: "time-slice"
      trace: "elementwise.json.gz"
    sources:
      "../h100/traces/elementwise.json.gz": 7ae047b4864ad6c3
      "steps.py": 92bd0f2a61e6b6e7
    runs: [19334.000us, 19346.260us, 19332.416us]
    spread: 0.07%
    marks: {waits_for: device, alone: 8365.721us}
complete: true
