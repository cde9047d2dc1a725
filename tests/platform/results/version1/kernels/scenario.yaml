version: 1
cpu: {cores: 1}
tenants:
  main: {program: tally.cu}
