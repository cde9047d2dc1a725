format: gpuvp measurement
version: 1
card: "NVIDIA H100 80GB HBM3"
driver: "580.178.04"
date: "2026-12-25"
tenants:
  "overlap":
    settings:
      program: "overlap.cu"
      sharing: "time-slice"
    sources:
      "common.h": 3e72863ff757ecf9
      "overlap.cu": beafcb78f9aa4f50
    runs: [2994.208us, 3034.590us, 2966.211us]
    spread: 2.28%
    streams:
      - launches: 3bcdd864fa7de800
        nanoseconds: >-
          67718 67558 67526 67749 67749 67781 67526 67749
      - launches: 3bcdd864fa7de800
        nanoseconds: >-
          67526 67558 67526 67718 67749 67686 67749 67718
      - launches: 3bcdd864fa7de800
        nanoseconds: >-
          67558 67749 67718 67749 67749 67494 67718 67749
      - launches: 3bcdd864fa7de800
        nanoseconds: >-
          67781 67526 67558 67718 67749 67718 67749 67718
complete: true
