"""Runs the unit tests, until the first one fails, hangs or eats memory."""
import os
import resource
import select
import signal
import subprocess
import tempfile
import time
from pathlib import Path

TESTS = "tests/unit-tests"
NVML_STAND_IN = "tests/nvml-stand-in.so"
SECONDS_FOR_A_TEST = 30
MOST_BYTES = 8 << 30


def limit_resources() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def follow(tests: subprocess.Popen[bytes]) -> dict[str, float] | None:
    assert tests.stdout
    seconds = {}
    began = time.monotonic()
    while select.select([tests.stdout], [], [], SECONDS_FOR_A_TEST)[0]:
        line = tests.stdout.readline().decode(errors="replace")
        if not line:
            return seconds if tests.wait() == 0 else None
        if line.startswith("[  FAILED  ]"):
            break
        if line.startswith("[       OK ]"):
            seconds[line.split()[-1]] = time.monotonic() - began
            began = time.monotonic()
    os.killpg(tests.pid, signal.SIGKILL)
    return None


def time_tests(build: Path, patterns: list[str]) -> dict[str, float] | None:
    """The seconds that each test took, or None unless all pass."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"NVML_STAND_IN": str(build / NVML_STAND_IN), "TMPDIR": scratch}
        with subprocess.Popen([TESTS, *patterns], cwd=build, env=os.environ | settings, bufsize=0,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              preexec_fn=limit_resources, start_new_session=True) as tests:
            return follow(tests)
