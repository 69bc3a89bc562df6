"""A job of known costs, to check the recorder against: proftop record -- python3 phases.py

It prints each phase's window. The phases spin one core, hold 500 MB, and write 200 MB.
"""
import os
import time
from collections.abc import Callable

PHASE_S = 4


def spin(seconds: float) -> None:
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        pass


def hold() -> None:
    held = b"x" * 500 * 10**6
    time.sleep(PHASE_S)
    del held


def write() -> None:
    with open("phases.tmp", "wb") as file:
        file.write(os.urandom(10**6) * 100)
        os.fsync(file.fileno())
    os.unlink("phases.tmp")


def in_child(work: Callable[[], None]) -> None:
    if os.fork() == 0:
        work()
        os._exit(0)
    os.wait()


def phase(name: str, margin_s: float, *parts: Callable[[], None]) -> None:
    began = time.time_ns()
    for part in parts:
        part()
    margin = int(margin_s * 1e9)
    print(name, f"{began + margin}..{time.time_ns() - margin}", flush=True)
    time.sleep(1)


phase("spin", 0.3, lambda: spin(PHASE_S / 2), lambda: in_child(lambda: spin(PHASE_S / 2)))
phase("hold", 1, lambda: in_child(hold))
phase("write", -0.5, write, lambda: in_child(write))
