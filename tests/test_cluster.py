"""A real Dask scheduler and workers, on loopback."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from tests.support import COMMAND, optgrade, slow_class, stored_results, totals

DASK = [sys.executable, "-m", "dask"]
PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SIZE = 60


class Cluster:
    def __init__(self, stack, folder, course):
        self.stack, self.folder, self.course, self.out = stack, folder, course, folder / "out"
        self.contact = folder / "scheduler.json"
        self.scheduler = self.start(*DASK, "scheduler", *PRIVATE, "--port", "0", "--scheduler-file", self.contact)

    def start(self, *command, stderr=subprocess.DEVNULL):
        process = self.stack.enter_context(subprocess.Popen(command, cwd=self.folder, stderr=stderr, text=True))
        self.stack.callback(process.kill)
        return process

    def worker(self):
        return self.start(*DASK, "worker", *PRIVATE, "--scheduler-file", self.contact, "--nthreads", "1", "--no-nanny")

    def grade_until(self, results):
        """Starts a run, and returns it once that many results are stored."""
        while not (self.contact.exists() and self.contact.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(self.contact.read_text())["address"]
        options = ["--out", self.out, "--course", self.course, "--scheduler", address]
        folder = slow_class(self.folder / "class", SIZE)
        run = self.start(*COMMAND, "grade", "samples", folder, *options, stderr=subprocess.PIPE)
        while stored_results(self.out) < results and run.poll() is None:
            time.sleep(0.02)
        return run

    def assert_each_graded_once(self):
        assert totals(self.out) == {f"s{n}": ("4", "10")[n % 2] for n in range(SIZE)}
        assert stored_results(self.out) == SIZE


@pytest.fixture
def cluster(small_course, tmp_path):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path, small_course)


def test_a_worker_killed_midway_loses_and_doubles_nothing(cluster):
    workers = [cluster.worker(), cluster.worker()]
    run = cluster.grade_until(10)
    workers[0].kill()
    assert stored_results(cluster.out) < SIZE
    assert run.wait(120) == 0
    cluster.assert_each_graded_once()
    assert f"0 of {SIZE}" in optgrade("grade", "samples", "--out", cluster.out, "--course", cluster.course)


def test_losing_the_last_worker_or_the_scheduler_gives_one_message_and_the_run_resumes(cluster):
    for loses_scheduler, message in [(False, "no worker left"), (True, "no longer answers")]:
        worker = cluster.worker()
        run = cluster.grade_until(stored_results(cluster.out) + 2)
        (cluster.scheduler if loses_scheduler else worker).kill()
        (line,) = run.communicate(timeout=90)[1].splitlines()
        assert run.returncode == 1 and message in line
    optgrade("grade", "samples", "--out", cluster.out, "--course", cluster.course)
    cluster.assert_each_graded_once()
