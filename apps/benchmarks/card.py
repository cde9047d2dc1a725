#!/usr/bin/env python3
"""Compares the wall-clock time of long kernels under `gpuvp run --backend cuda` with their native time. Needs a GPU."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time

from measuring import GPUVP, PROGRAMS

SOURCE = PROGRAMS / "long_kernels.cu"
MOST_RATIO = 1.1


def launch_seconds(command: list[str], microseconds: int, count: int) -> float:
    """From the program's first line to its second, which leaves start-up out."""
    with subprocess.Popen([*command, str(microseconds), str(count)], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout and process.stderr
        moments = [time.perf_counter() for _ in process.stdout]
        if process.wait() != 0:
            sys.exit(f"{command[0]} failed: {process.stderr.read()}")
    return (moments[1] - moments[0]) / count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpuvp", default=GPUVP)
    parser.add_argument("--built", default=SOURCE, help="the program from `gpuvp cc`, on a host with no cross compiler")
    options = parser.parse_args()
    met = True
    with tempfile.TemporaryDirectory() as folder:
        native = [f"{folder}/native"]
        subprocess.run(["nvcc", "-O2", str(SOURCE), "-o", *native], check=True)
        simulated = [str(options.gpuvp), "run", str(options.built), "--backend", "cuda", "--out", f"{folder}/out", "--"]
        for microseconds, count in (1000, 400), (25_000, 16):
            rounds = [[launch_seconds(way, microseconds, count) for way in (native, simulated)] for _ in range(3)]
            alone, bridged = (statistics.median(times) for times in zip(*rounds))
            print(f"native {1e3 * alone:.3f} ms, gpuvp {1e3 * bridged:.3f} ms: {bridged / alone:.3f} times "
                  f"(at most {MOST_RATIO})", flush=True)
            met = met and bridged <= MOST_RATIO * alone
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
