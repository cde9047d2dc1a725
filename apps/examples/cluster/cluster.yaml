# Should eight H100s be shared? A made-up day of jobs, most of which ask for half a GPU and have a trace from a real card.
# gpuvp sweep cluster.yaml --vary case=whole,time-slice,mps --vary jobs.placement=best-fit,interference
version: 1
nodes: 2
cpu: {cores: 64, memory: 512GiB}
gpu: {model: h100, count: 4}
jobs: {log: jobs.csv, queue: backfill, placement: best-fit}
cases:
  whole: {gpu.sharing: exclusive}
  time-slice: {gpu.sharing: time-slice}
  mps: {gpu.sharing: mps}
  mig: {gpu.sharing: mig}
