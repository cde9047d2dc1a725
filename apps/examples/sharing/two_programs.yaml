# What does sharing one GPU cost a batch job and an interactive one?
# Try: gpuvp run two_programs.yaml --set gpu.sharing=fifo
version: 1
cpu: {cores: 2}
gpu: {model: h100, sharing: time-slice}
tenants:
  nbody:
    program: nbody.cu
  mandelbrot:
    program: mandelbrot.cu
