"""Workers on a Dask cluster."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from optgrade.errors import UserError
from optgrade.grading.pool import Pool

PATIENCE_SECONDS = 10  # long enough for Dask to restart a worker
RESUME = "Finished results are stored: run the same command to carry on."


@contextmanager
def cluster_workers(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise UserError('--scheduler needs Dask: pip install ".[cluster]" in the optgrade checkout.') from None
    if not logging.getLogger("optgrade").isEnabledFor(logging.DEBUG):
        for name in ("distributed", "distributed.client", "tornado", "asyncio"):  # each logs a lost link at length
            logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client: Any = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler with a worker answers at {address}: {error}") from None

    def check() -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not _threads(client, address):
            if time.monotonic() > deadline:
                raise UserError(f"The Dask cluster at {address} has no worker left. Start one. {RESUME}")
            time.sleep(0.2)

    try:
        yield Pool(client.get_executor(pure=False), _threads(client, address), check)
    finally:
        with suppress(OSError):
            client.close(timeout=1)


def _threads(client: Any, address: str) -> int:
    with suppress(OSError, AttributeError):  # once the link is lost, the client has no scheduler to ask
        if client.status == "running":
            return sum(client.sync(client.scheduler.ncores, callback_timeout=PATIENCE_SECONDS).values())
    raise UserError(f"The Dask scheduler at {address} no longer answers. Start it again. {RESUME}")
