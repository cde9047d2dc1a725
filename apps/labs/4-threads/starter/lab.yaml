duration: 200ms
cpu: {cores: 4, caches: true}
gpu: {count: 0}
tenants:
  main: {program: main.cpp, args: 4}
