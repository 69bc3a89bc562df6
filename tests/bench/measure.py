"""Whole-process costs, taken side by side."""
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass


@dataclass
class Cost:
    seconds: float
    peak_bytes: int


def run_once(command: list[str]) -> Cost:
    with tempfile.NamedTemporaryFile("r") as usage:
        # A child of this process would start from its peak memory; one of time(1) does not.
        timed = ["/usr/bin/time", "-f", "%M", "-o", usage.name, *command]
        began = time.perf_counter()
        subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return Cost(time.perf_counter() - began, int(usage.read()) * 1024)


def side_by_side(*commands: list[str], rounds: int = 5) -> list[Cost]:
    """Medians of rounds that take turns, so that a busy machine slows all alike."""
    results = [[run_once(command) for command in commands] for _ in range(rounds)]
    return [
        Cost(statistics.median(c.seconds for c in costs), max(c.peak_bytes for c in costs))
        for costs in zip(*results)
    ]


def row(work: str, figure: str, target: str = "", met: bool = True) -> None:
    verdict = f"  [{target}: {'met' if met else 'MISSED'}]" if target else ""
    print(f"{work:52} {figure}{verdict}", flush=True)


def ratio_row(work: str, ours: Cost, peer: Cost, most: float | None = None) -> None:
    ratio = ours.seconds / peer.seconds
    figure = f"{ours.seconds:.3f} s / {peer.seconds:.3f} s = {ratio:.3g}"
    row(work, figure, f"at most {most}" if most else "", ratio <= (most or 0))
