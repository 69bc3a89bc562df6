"""Plants small faults one at a time, and lists those that pass all unit tests.

It works on a copy of the sources in build-mutants/. A fault that does not compile, or that leaves
the machine code as it was, is drawn again.
"""
import argparse
import math
import os
import random
import shutil
import subprocess
from pathlib import Path

from faults import Fault, faults_in
from suite import NVML_STAND_IN, TESTS, time_tests

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ["src/model", "src/formats", "src/loader", "src/analysis"]


def copy_sources(copy: Path) -> None:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        source, target = ROOT / name, copy / name
        if source.is_file() and not (target.exists() and
                                     target.read_bytes() == source.read_bytes()):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)


def succeeds(copy: Path, *command: str) -> bool:
    return subprocess.run(command, cwd=copy, capture_output=True).returncode == 0


def builds(copy: Path, *targets: str) -> bool:
    return succeeds(copy, "make", f"-j{os.cpu_count()}", *targets)


def prepare(copy: Path) -> None:
    copy_sources(copy)
    is_configured = (copy / "Makefile").exists() or (
        succeeds(copy, "autoreconf", "--install") and succeeds(copy, "./configure", "CFLAGS=-O1"))
    if not is_configured or not builds(copy, TESTS, NVML_STAND_IN):
        raise SystemExit(f"The sources do not build in {copy}.")


def is_caught(copy: Path, tests: list[str], fault: Fault) -> bool | None:
    """None if it is no fault to test."""
    source, compiled = copy / fault.path, fault.path.with_suffix(".o")
    if not builds(copy, str(compiled)):
        raise SystemExit(f"{fault.path} does not build.")
    text, machine_code = source.read_text(), (copy / compiled).read_bytes()
    try:
        source.write_text(fault.planted_in(text))
        if not builds(copy, TESTS) or (copy / compiled).read_bytes() == machine_code:
            return None
        return time_tests(copy, tests) is None
    finally:
        source.write_text(text)


def draw_faults(copy: Path, paths: list[str], seed: int) -> list[Fault]:
    sources = sorted(source for path in paths for source in [copy / path, *(copy / path).rglob("*")]
                     if source.suffix == ".c")
    faults = [fault for source in sources
              for fault in faults_in(source.relative_to(copy), source.read_text())]
    random.Random(seed).shuffle(faults)
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", default=FOLDERS, help="folders or C files")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--tests", default="*", help="only the tests that match this wildcard")
    parser.add_argument("--slowest", type=float, default=math.inf,
                        help="leave out the tests that take more seconds than this")
    parser.add_argument("--copy", type=Path, default=ROOT / "build-mutants", help="where to work")
    options = parser.parse_args()
    copy = options.copy.resolve()
    prepare(copy)
    seconds = time_tests(copy, [options.tests])
    if not seconds:
        raise SystemExit("The tests do not pass without any fault.")
    quickest_first = sorted(seconds, key=seconds.__getitem__)
    tests = [name for name in quickest_first if seconds[name] <= options.slowest]
    planted = caught = 0
    for fault in draw_faults(copy, options.paths, options.seed):
        if planted == options.count:
            break
        outcome = is_caught(copy, tests, fault)
        planted += outcome is not None
        caught += outcome is True
        if outcome is False:
            print(f"({planted}) {fault}", flush=True)
    print(f"Seed {options.seed}: the tests caught {caught} of {planted} faults.")


if __name__ == "__main__":
    main()
