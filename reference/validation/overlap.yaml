gpu: {model: card.yaml}
tenants:
  overlap: {program: overlap.cu}
