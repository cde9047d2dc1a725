"""What the benchmarks' scripts share."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
ROOT = PROGRAMS.parents[2]
GPUVP = str(ROOT / "build/bin/gpuvp")


@dataclass(order=True)
class Run:
    seconds: float
    processor_seconds: float
    peak_mib: float
    output: str


def timed(command: list[str]) -> Run:
    """Ends the benchmark if the command fails."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"this failed: {' '.join(command)}")
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def build(program: str) -> None:
    """Builds one of programs/ for the simulated cores, into the current folder."""
    subprocess.run([GPUVP, "cc", "-O2", "-std=c++20", "-o", program, PROGRAMS / f"{program}.cpp"], check=True)
