"""Feedback as a file of any type that students hand in, for an LMS that shows it under their own file's name."""

import io
import json
from collections.abc import Callable

from optgrade.lms.records import UploadMark
from optgrade.lms.system import write_zip


def _notebook(mark: UploadMark) -> str:
    shown = {
        "output_type": "display_data",
        "metadata": {},
        "data": {"text/html": mark.page(), "text/plain": mark.text()},
    }
    cell: dict[str, object] = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "source": "# Your feedback is below. Running this cell would clear it.",
        "outputs": [shown],
    }
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}, indent=1)


def _comments(mark: UploadMark) -> str:
    lines = ["Feedback", "", *mark.text().replace("\0", "").splitlines()]  # line 1 or 2 could set an encoding
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)


def _zipped(mark: UploadMark) -> bytes:
    buffer = io.BytesIO()
    write_zip({"feedback.html": mark.page}, buffer)
    return buffer.getvalue()


# By suffix, the best first.
FORMS: dict[str, Callable[[UploadMark], str | bytes]] = {
    ".ipynb": _notebook,
    ".html": lambda mark: mark.page(),
    ".htm": lambda mark: mark.page(),
    ".py": _comments,
    ".zip": _zipped,
    ".txt": lambda mark: mark.text(),
    ".md": lambda mark: mark.text(),
    ".json": lambda mark: json.dumps(mark.text().splitlines(), indent=1, ensure_ascii=False),
    "": lambda mark: mark.text(),
}
