gpu: {model: card.yaml, sharing: mps}
tenants:
  nbody: {program: nbody.cu, sm_share: 50%}
  waves: {program: waves.cu, sm_share: 50%}
