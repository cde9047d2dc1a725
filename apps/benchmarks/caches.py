#!/usr/bin/env python3
"""Times programs with caches on and off, in processor time and without start-up. Usage: caches.py [REPEATS]"""

import os
import statistics
import sys
import tempfile

from cores import WORKLOADS
from measuring import GPUVP, build, timed

PROGRAMS = {
    "core_workloads": WORKLOADS,
    "cache_workloads": ["matrix_product", "streaming", "padded_atomics", "adjacent_atomics", "adjacent_counters"],
}


def off_and_on(program: str, arguments: list[str], repeats: int) -> tuple[float, float]:
    """The best time of each, taken in turns."""
    times: dict[str, list[float]] = {"false": [], "true": []}
    outputs = set()
    for caches in list(times) * repeats:
        run = timed([GPUVP, "run", program, "--set", f"cpu.caches={caches}", "--", *arguments])
        outputs.add(run.output)
        times[caches].append(run.processor_seconds)
    if len(outputs) > 1:
        sys.exit(f"{arguments}: the caches change what it prints")
    return min(times["false"]), min(times["true"])


def main() -> None:
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    print(f"{'':18}{'off':>8}{'on':>10}{'ratio':>8}")
    ratios = []
    for program, workloads in PROGRAMS.items():
        build(program)
        start_up = min(off_and_on(program, [], repeats))
        for name in workloads:
            off, on = (seconds - start_up for seconds in off_and_on(program, [name], repeats))
            ratios.append(on / off)
            print(f"{name:18}{off:6.2f} s{on:8.2f} s{ratios[-1]:8.1f}", flush=True)
    print(f"{'geometric mean':36}{statistics.geometric_mean(ratios):8.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
