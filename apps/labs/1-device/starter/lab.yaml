gpu: {count: 0}
plugins: [gcd.cpp]
devices:
  - {type: gcd, address: 0x100_0000_0000, irq: 5}
tenants:
  main: {program: try_it.cpp}
