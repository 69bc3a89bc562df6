"""Something for a Python profiler to look at: a third in decode, two thirds in augment."""
import time


def spin(seconds: float) -> None:
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        pass


def decode() -> None:
    spin(0.05)


def augment() -> None:
    spin(0.1)


for _ in range(3):
    decode()
    augment()
