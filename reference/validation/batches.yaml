gpu: {model: card.yaml}
tenants:
  batches: {program: batches.cu}
