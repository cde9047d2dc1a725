#!/usr/bin/env python3
"""Checks the network model against OSU's and NCCL's measurements and the textbook, and times large MPI jobs."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measuring import GPUVP, PROGRAMS, timed

BANDWIDTH, LATENCY = 12.32e9, 0.98e-6  # of the InfiniBand preset


class Job(NamedTuple):
    figures: dict[int, float]
    messages: int
    seconds: float
    peak_mib: float


def figures_in(text: str) -> dict[int, float]:
    rows = (line.split() for line in text.splitlines() if line[:1].isdigit())
    return {int(row[0]): float(row[1]) for row in rows}


def simulate(ranks: int, *arguments: object) -> Job:
    """One rank on each node."""
    with tempfile.TemporaryDirectory() as folder:
        command = [GPUVP, "run", str(PROGRAMS / "mpi_patterns.cpp"), "--backend", "cpu", "--out", folder]
        command += ["--set", f"nodes={ranks}", "--set", f"tenants.main.ranks={ranks}", "--", *map(str, arguments)]
        run = timed(command)
        summary = json.loads(Path(folder, "summary.json").read_text())
        messages = sum(rank["messages_sent"] for rank in summary["tenants"]["main"]["ranks"])
        return Job(figures_in(run.output), messages, run.seconds, run.peak_mib)


def compare_with_osu(pattern: str, measured_file: Path) -> None:
    measured, simulated = figures_in(measured_file.read_text()), simulate(2, pattern).figures
    errors = [abs(simulated[size] / figure - 1) for size, figure in measured.items()]
    print(f"{pattern}: {statistics.mean(errors):.1%} from {measured_file.name} on average, {max(errors):.0%} at worst")


def all_reduce_on_nvlink(sizes: list[int]) -> dict[int, float]:
    """In microseconds, on eight A100s, from a trace with a kernel for each size."""
    events = [{"ph": "X", "cat": "kernel", "name": f"nccl {size}", "ts": 10 * order, "dur": 1,
               "args": {"stream": 7, "Collective name": "allreduce", "In msg nelems": size, "dtype": "Byte"}}
              for order, size in enumerate(sizes)]
    scenario = {"cpu": {"cores": 8}, "gpu": {"model": "a100", "count": 8}, "network": {"gpu_link": "nvlink"},
                "tenants": {"job": {"trace": "trace.json", "ranks": 8}}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "trace.json").write_text(json.dumps({"traceEvents": events}))
        Path(folder, "job.yaml").write_text(json.dumps(scenario))
        subprocess.run([GPUVP, "run", "job.yaml", "--out", "out"], cwd=folder, check=True, capture_output=True)
        table = json.loads(Path(folder, "out", "summary.json").read_text())["tenants"]["job"]["kernel_table"]
    return {int(row["name"].split()[1]): row["seconds"] / row["launches"] * 1e6 for row in table}


def compare_with_nccl(measured_file: Path) -> None:
    rows = (line.split() for line in measured_file.read_text().splitlines())
    measured = {int(row[0]): float(row[4]) for row in rows if row[2:4] == ["float", "sum"] and row[0] != "0"}
    simulated = all_reduce_on_nvlink(list(measured))
    errors = {size: simulated[size] / figure - 1 for size, figure in measured.items()}
    for size, error in errors.items():
        print(f"{size:12} B {simulated[size]:10.1f} us, measured {measured[size]:10.1f} us {error:+7.1%}")
    mean_error = statistics.mean(abs(error) for error in errors.values())
    print(f"all-reduce: {mean_error:.1%} from {measured_file.name} on average")


def compare_ring(ranks: int, size: int) -> None:
    textbook = 2 * (ranks - 1) * (LATENCY + size / (ranks * BANDWIDTH))
    simulated = simulate(ranks, "allreduce", size).figures[size] * 1e-6
    print(f"ring all-reduce of {size >> 20} MiB on {ranks} nodes: {simulated * 1e3:.2f} ms, "
          f"{simulated / textbook:.3f} of the formula")


def time_large_jobs() -> None:
    print("ranks  rounds  messages  seconds  MiB  time over the first's, over messages over the first's")
    first = None
    for ranks, rounds in ((8, 400), (16, 400), (32, 400), (64, 400), (64, 1600)):
        run = simulate(ranks, "halo", 32768, rounds)
        first = first or run
        growth = (run.seconds / first.seconds) / (run.messages / first.messages)
        print(f"{ranks:5} {rounds:7} {run.messages:9} {run.seconds:8.1f} {run.peak_mib:4.0f}  {growth:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=Path, help="the output of osu_latency")
    parser.add_argument("--bandwidth", type=Path, help="the output of osu_bw")
    parser.add_argument("--nccl", type=Path, help="the output of all_reduce_perf on eight A100s")
    parser.add_argument("--ring", action="store_true", help="all-reduce 256 MiB on 8 and 32 nodes; needs 10 GiB")
    parser.add_argument("--scale", action="store_true", help="time halo exchanges on up to 64 nodes")
    options = parser.parse_args()
    simulate(2, "pairs", 1)  # builds the program
    for pattern in ("latency", "bandwidth"):
        if measured_file := getattr(options, pattern):
            compare_with_osu(pattern, measured_file)
    if options.nccl:
        compare_with_nccl(options.nccl)
    for ranks in (8, 32) if options.ring else ():
        compare_ring(ranks, 256 << 20)
    if options.scale or len(sys.argv) == 1:
        time_large_jobs()


if __name__ == "__main__":
    main()
