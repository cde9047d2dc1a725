gpu: {model: card.yaml, sharing: time-slice}
tenants:
  matmul: {program: matmul.cu}
  waves: {program: waves.cu}
