gpu: {model: card.yaml, sharing: mps}
tenants:
  matmul: {program: matmul.cu}
  waves: {program: waves.cu}
