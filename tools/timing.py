"""What a command costs in time and memory, for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[1]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # the most that all its processes held at once, with shared pages counted once


def measure(command: Sequence[object], folder: Path = ROOT) -> Cost:
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}  # as a user's would be
    before, started, peak = os.times(), time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=log, stderr=log)
        sampled = started
        while process.poll() is None:
            time.sleep(0.01)
            if time.perf_counter() - sampled > 0.5:
                sampled = time.perf_counter()
                with suppress(psutil.Error):
                    family = [top := psutil.Process(process.pid), *top.children(recursive=True)]
                    peak = max(peak, sum(member.memory_full_info().pss for member in family))
        wall, after = time.perf_counter() - started, os.times()
        log.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{log.read().decode()[-3000:]}")
    return Cost(wall, sum(after[2:4]) - sum(before[2:4]), peak / 2**20)


def cpu_seconds() -> float:
    """Of this process and of the sandbox's, the ended ones too."""
    sandbox = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(process.cpu_times()[:4]) for process in sandbox)


def optgrade(*arguments: object) -> Cost:
    return measure([Path(sys.executable).with_name("optgrade"), *arguments])
