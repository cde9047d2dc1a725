gpu: {model: card.yaml}
tenants:
  solver: {program: solver.cu}
