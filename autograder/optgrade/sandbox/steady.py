"""Makes student code behave the same on every run, and keeps it within its threads."""

import os
import random
import threading
import time
from typing import Any

import numpy as np

THREAD_STACK = 2**20


def make_repeatable() -> None:
    """Every source of random seeds gives the same ones in each new process."""
    entropy = random.Random(1)
    seed = random.Random.seed

    def seed_repeatably(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, entropy.getrandbits(128) if a is None else a, version)

    random.seed(0)
    np.random.seed(0)
    patches: list[tuple[object, str, object]] = [
        (random.Random, "seed", seed_repeatably),
        (random, "seed", lambda a=None, version=2: seed_repeatably(vars(random)["_inst"], a, version)),
        (random, "_urandom", entropy.randbytes),
        (os, "urandom", entropy.randbytes),
        (np.random.bit_generator, "randbits", entropy.getrandbits),
        (time, "sleep", lambda seconds: None),  # pauses in an animation are not the answer's cost
    ]
    for owner, name, replacement in patches:
        setattr(owner, name, replacement)


def limit_threads(most: float) -> None:
    start = threading.Thread.start

    def start_if_allowed(self: threading.Thread) -> None:
        if threading.active_count() > most:
            raise RuntimeError(f"the grader allows {most:g} threads at a time")
        start(self)

    threading.stack_size(THREAD_STACK)  # stacks count as memory, and are 8 MB each by default
    threading.Thread.start = start_if_allowed  # type: ignore[method-assign]
