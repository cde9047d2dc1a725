# ResNet-50 inference and a large FP32 matrix product share one H100. Both traces are from a real card.
# Try --set gpu.sharing=mps: ResNet-50's short kernels then queue behind the product's long ones.
# Then add --set tenants.resnet50.sm_share=50% --set tenants.matmul.sm_share=50%.
# scripts/demo shows all three beside what the card did.
version: 1
duration: 3s
gpu: {model: h100, sharing: time-slice}
tenants:
  resnet50:
    trace: h100/resnet50_batch128.json.gz
    step_time: 15.331ms
    gpu_memory: 3GiB
  matmul:
    trace: h100/matmul_fp32.json.gz
    step_time: 10.669ms
    gpu_memory: 1GiB
