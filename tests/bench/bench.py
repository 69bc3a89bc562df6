"""Whole-process ratios against peers, side by side: bench.py BUILD_FOLDER [TRACE.json]"""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import inputs

ROUNDS = 5
TESTDATA = Path(__file__).resolve().parents[2] / "testdata"


@dataclass
class Cost:
    seconds: float
    peak_bytes: int


def run_once(command: list[str]) -> Cost:
    with tempfile.NamedTemporaryFile("r") as usage:
        # A child of this process would start from its peak memory; one of time(1) does not.
        timed = ["/usr/bin/time", "-f", "%M", "-o", usage.name, *command]
        began = time.perf_counter()
        subprocess.run(timed, stdout=subprocess.DEVNULL, check=True)
        return Cost(time.perf_counter() - began, int(usage.read()) * 1024)


def side_by_side(*commands: list[str]) -> list[Cost]:
    """Medians of rounds that take turns, so that a busy machine slows all alike."""
    rounds = [[run_once(command) for command in commands] for _ in range(ROUNDS)]
    return [
        Cost(statistics.median(c.seconds for c in costs), max(c.peak_bytes for c in costs))
        for costs in zip(*rounds)
    ]


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(sys.argv[2] if len(sys.argv) > 2 else f"{scratch}/trace.json")
        if len(sys.argv) < 3:
            inputs.write_long(min(TESTDATA.glob("demo/rank0*")), 250, trace)
        size = trace.stat().st_size
        ours, tree = side_by_side(
            [f"{build}/proftop", "ops", str(trace)],
            [f"{build}/tests/bench/cjson-parse", str(trace)]
        )
    print(f"{size / 1e6:.0f} MB, {len(os.sched_getaffinity(0))} cores, median of {ROUNDS}")
    for name, cost in (("proftop ops", ours), ("cJSON_Parse", tree)):
        print(f"{name}  {cost.seconds:6.3f} s  {cost.peak_bytes / size:5.2f} of the file in memory")
    print(f"proftop is {tree.seconds / ours.seconds:.1f} times as fast")


if __name__ == "__main__":
    main()
