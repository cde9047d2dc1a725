gpu: {model: card.yaml}
tenants:
  fork_join: {program: fork_join.cu}
