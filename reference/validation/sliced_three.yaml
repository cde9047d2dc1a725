gpu: {model: card.yaml, sharing: time-slice}
tenants:
  nbody: {program: nbody.cu}
  waves: {program: waves.cu}
  solver: {program: solver.cu, args: [40], start: 20ms}
