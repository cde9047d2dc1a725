#!/usr/bin/env python3
"""Compares the kernel times that programs print on the cpu back end with those that they printed on an H100."""

import argparse
import csv
import statistics
import subprocess
import sys
import tempfile

from measuring import GPUVP, ROOT

SETS = ["kernel_set", "held_out", "development_dense", "development_irregular", "micro_sm", "micro_memory"]


def times_in(text: str) -> dict[str, float]:
    return {row[0]: float(row[1]) for row in csv.reader(text.splitlines()) if row[0] != "kernel"}


def compare(name: str, lists_kernels: bool) -> None:
    stem = name if name == "kernel_set" else f"kernel_time/{name}"
    measured = times_in((ROOT / f"reference/h100/{stem}.csv").read_text())
    command = [GPUVP, "run", str(ROOT / f"reference/programs/{stem}.cu"), "--backend", "cpu"]
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run(command, cwd=folder, check=False, capture_output=True, text=True)
    if run.returncode != 0:
        sys.exit(f"{name} failed:\n{run.stderr}")

    printed = times_in(run.stdout)
    errors = {kernel: printed[kernel] / time - 1 for kernel, time in measured.items()}
    if lists_kernels:
        for kernel, error in errors.items():
            print(f"  {kernel:<28} {printed[kernel]:8.2f} us, H100 {measured[kernel]:8.2f} us  {error:+5.0%}")
    sizes = [abs(error) for error in errors.values()]
    worst = max(errors, key=lambda kernel: abs(errors[kernel]))
    print(f"{name}: {len(sizes)} kernels, mean error {statistics.mean(sizes):.1%}, "
          f"median {statistics.median(sizes):.1%}, worst {errors[worst]:+.0%} ({worst})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", action="append", choices=SETS, help="compare only this set; may be repeated")
    parser.add_argument("--verbose", action="store_true", help="list every kernel")
    arguments = parser.parse_args()
    for name in arguments.set or SETS:
        compare(name, arguments.verbose)


if __name__ == "__main__":
    main()
