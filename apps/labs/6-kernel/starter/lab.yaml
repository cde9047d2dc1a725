duration: 2s
gpu: {model: h100, watchdog: 100ms}
tenants:
  main: {program: main.cu, args: scramble}
