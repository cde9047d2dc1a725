duration: 2s
gpu: {model: t4, watchdog: 100ms}
tenants:
  main: {program: main.cu}
