"""What following a job costs."""
import gzip
import re
import tempfile
from pathlib import Path

from measure import row
from terminal import Viewer

APPENDS, EVENTS_PER_APPEND = 12, 100


def events(first: int, count: int) -> str:
    padding = "x" * 250
    return "".join(
        f'{{"ph":"X","name":"op{i % 50}","pid":1,"tid":{i % 4},"ts":{i * 10},"dur":8,'
        f'"args":{{"note":"{padding}"}}}},\n'
        for i in range(first, first + count)
    )


def append_cost(proftop: str, folder: Path, count: int) -> float:
    """Processor seconds for each append to one growing file."""
    with tempfile.TemporaryDirectory(dir=folder) as run, open(f"{run}/t.json", "w") as file:
        file.write("[\n")
        for first in range(0, count, 3000):
            file.write(events(first, 3000))
        file.flush()
        with Viewer([proftop, run, "--sample", "off"]) as viewer:
            viewer.settle()
            before = viewer.cpu_seconds()
            for append in range(APPENDS):
                file.write(events(count + append * EVENTS_PER_APPEND, EVENTS_PER_APPEND))
                file.flush()
                viewer.press("", 0.4)
            return (viewer.cpu_seconds() - before) / APPENDS


def soak(proftop: str, seed: Path) -> None:
    text = gzip.decompress(seed.read_bytes())
    base = re.search(rb'"baseTimeNanoseconds": ?(\d+)', text)
    assert base
    sizes = []
    with tempfile.TemporaryDirectory() as run:
        with Viewer([proftop, run, "--max-memory", "32M"]) as viewer:
            for capture in range(1, 1001):
                later = str(int(base[1]) + capture * 10**10).encode()
                Path(f"{run}/next.tmp").write_bytes(text.replace(base[1], later))
                Path(f"{run}/next.tmp").rename(f"{run}/rank0.{later.decode()}.pt.trace.json")
                viewer.read(0.01)
                if capture % 250 == 0:
                    viewer.settle()
                    sizes.append(viewer.memory("VmRSS"))
            before = viewer.cpu_seconds()
            for _ in range(50):
                viewer.read(0.1)
            share = (viewer.cpu_seconds() - before) / 5
    row("memory after each 250 of 1,000 captures, limit 32M",
        ", ".join(f"{size / 2**20:.0f} MiB" for size in sizes))
    row("waiting on those, while sampling the host", f"{share:.2%} of a core", "under 1%",
        share < 0.01)


def bench_live(proftop: str, folder: Path, seed: Path) -> None:
    large, small = (append_cost(proftop, folder, count) for count in (3_000_000, 3000))
    row("an append, 1 GB file / 1 MB file",
        f"{large * 1e3:.1f} ms / {small * 1e3:.1f} ms = {large / small:.2f}")
    soak(proftop, seed)
