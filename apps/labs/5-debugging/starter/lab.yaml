duration: 100ms
cpu: {cores: 4}
gpu: {count: 0}
tenants:
  main: {program: main.cpp, args: mixed}
