# ResNet-50 inference and a large FP32 matrix product share one H100. Both traces are from a real card, on which a step
# of each took (reference/h100/corun.csv):
#
#   --set gpu.sharing=time-slice   30.5ms and 25.1ms
#   --set gpu.sharing=mps         189.5ms and 11.2ms: ResNet-50's short kernels queue behind the product's long ones
#   the same, and --set tenants.resnet50.sm_share=50% --set tenants.matmul.sm_share=50%
#                                  25.1ms and 28.1ms
version: 1
duration: 3s
gpu: {model: h100, sharing: time-slice}
tenants:
  resnet50:
    trace: ../../../reference/h100/traces/resnet50_batch128.json.gz
    step_time: 15.331ms
    gpu_memory: 3GiB
  matmul:
    trace: ../../../reference/h100/traces/matmul_fp32.json.gz
    step_time: 10.669ms
    gpu_memory: 1GiB
