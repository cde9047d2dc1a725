#!/usr/bin/env python3
"""Times CPU-bound programs on gpuvp, with timing on, beside qemu-aarch64; then the start-up of a small program."""

import os
import statistics
import sys
import tempfile

from measuring import GPUVP, Run, build, timed

WORKLOADS = ["branchy", "pointer_chase", "containers", "floating_point", "neon"]


def side_by_side(arguments: list[str], repeats: int) -> tuple[Run, Run]:
    """The best run of each, taken in turns."""
    ours = [GPUVP, "run", "core_workloads", "--", *arguments]
    runs = [(timed(ours), timed(["qemu-aarch64", "core_workloads", *arguments])) for _ in range(repeats)]
    if any(gpuvp.output != qemu.output for gpuvp, qemu in runs):
        sys.exit(f"{arguments}: gpuvp and qemu print different results")
    return min(run[0] for run in runs), min(run[1] for run in runs)


def main() -> None:
    build("core_workloads")
    print(f"{'':16}{'gpuvp':>8}{'qemu':>10}{'ratio':>8}")
    ratios = []
    for name in WORKLOADS:
        gpuvp, qemu = side_by_side([name], repeats=3)
        ratios.append(gpuvp.seconds / qemu.seconds)
        print(f"{name:16}{gpuvp.seconds:6.2f} s{qemu.seconds:8.2f} s{ratios[-1]:8.2f}", flush=True)
    print(f"{'geometric mean':34}{statistics.geometric_mean(ratios):8.2f}")
    gpuvp, qemu = side_by_side([], repeats=20)
    print(f"start and end: {gpuvp.seconds:.3f} s and {gpuvp.peak_mib:.0f} MiB "
          f"(qemu: {qemu.seconds:.3f} s and {qemu.peak_mib:.0f} MiB)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
