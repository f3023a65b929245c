"""A real Dask scheduler and two workers, on loopback."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

from tests.support import COMMAND, optgrade, slow_class, stored_results, totals

DASK = [sys.executable, "-m", "dask"]
PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def test_a_worker_killed_midway_loses_and_doubles_nothing(small_course, tmp_path):
    contact, out = tmp_path / "scheduler.json", tmp_path / "out"
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process

        scheduler = start(*DASK, "scheduler", *PRIVATE, "--port", "0", "--scheduler-file", contact)
        worker = [*DASK, "worker", *PRIVATE, "--scheduler-file", contact, "--nthreads", "1", "--no-nanny"]
        workers = [start(*worker), start(*worker)]
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(contact.read_text())["address"]
        folder = slow_class(tmp_path / "class", 40)
        run = start(
            *COMMAND, "grade", "samples", folder, "--out", out, "--course", small_course, "--scheduler", address
        )
        while stored_results(out) < 10 and run.poll() is None:
            time.sleep(0.02)
        workers[0].kill()
        assert stored_results(out) < 40
        assert run.wait(120) == 0
    assert totals(out) == {f"s{n}": ("4", "10")[n % 2] for n in range(40)}
    assert stored_results(out) == 40
    assert "0 of 40" in optgrade("grade", "samples", "--out", out, "--course", small_course)
