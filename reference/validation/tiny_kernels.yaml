gpu: {model: card.yaml}
tenants:
  tiny_kernels: {program: tiny_kernels.cu}
