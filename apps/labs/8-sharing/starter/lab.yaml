# The tenants replay made-up traces of one kernel each.
duration: 3s
plugins: [policy.cpp]
gpu: {model: h100, sharing: mine}
tenants:
  batch: {trace: long_kernel.json, gpu_memory: 1GiB}                                 # 200 ms, again and again
  display: {trace: frame.json, gpu_memory: 1GiB, period: 16.67ms, deadline: 16.67ms} # 5 ms, 60 times a second
cases:
  crowded: {tenants.batch.replicas: 3}
  overloaded: {tenants.batch.replicas: 3, tenants.display.trace: heavy_frame.json}   # 25 ms a frame
