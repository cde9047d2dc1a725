duration: 100ms
cpu: {cores: 1}
gpu: {count: 0}
plugins: [gcd.so]
devices:
  - {type: gcd}
tenants:
  main: {program: main.cpp, args: polling short}
cases:
  crowded: {tenants.neighbour.program: neighbour.cpp}
