"""Stands in for pytest's `capsys`, which works only within a run of pytest."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import NamedTuple


class Captured(NamedTuple):
    out: str  # all that an answer prints, to either stream
    err: str = ""


class Capture(io.StringIO):
    def readouterr(self) -> Captured:
        text = self.getvalue()
        self.seek(self.truncate(0))
        return Captured(text)


def capsys() -> Iterator[Capture]:
    with redirect_stdout(Capture()) as capture:
        yield capture
