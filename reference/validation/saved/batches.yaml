format: gpuvp measurement
version: 1
card: "NVIDIA H100 80GB HBM3"
driver: "580.178.04"
date: "2026-12-25"
tenants:
  "batches":
    settings:
      program: "batches.cu"
      sharing: "time-slice"
    sources:
      "batches.cu": fdcd0870f403f8dc
      "common.h": 3e72863ff757ecf9
    runs: [21293.434us, 22079.152us, 21286.418us]
    spread: 3.72%
    streams:
      - launches: bbbf7443b8534c00
        nanoseconds: >-
          184998 48486 13510 4614 184901 48518 13670 4614 184806 48454 13638 4614 184901 48486 13542 4614
complete: true
