"""Cells that staff mark by hand in nbgrader."""

import json

import pytest
from nbformat.v4 import new_markdown_cell, new_notebook
from nbgrader.utils import compute_checksum, determine_grade

from optgrade.model.results import Result, Status
from optgrade.packaging.nbgrader.marked_notebook import fill_in

ROLE = {"grade": True, "solution": True, "locked": False, "grade_id": "why", "points": 2}
STUB = "YOUR ANSWER HERE"


@pytest.mark.parametrize(
    ("source", "metadata", "shown", "mark"),
    [
        ("Since\n\n<img src=x onerror=f()>", {"nbgrader": ROLE}, "Since&#10;&#10;&lt;img src=x", None),
        ("Since its metadata is gone", {}, "Since its metadata is gone", None),
        (STUB, {"nbgrader": ROLE}, STUB, 0),
    ],
)
def test_a_written_answer_stays_text_and_awaits_staff(source, metadata, shown, mark):
    cell = new_markdown_cell(STUB, metadata={"nbgrader": dict(ROLE)})
    cell.metadata.nbgrader.checksum = compute_checksum(cell)
    notebook = new_notebook(cells=[cell])
    handed_in = json.dumps({"cells": [{"cell_type": "markdown", "source": source, "metadata": metadata}]}).encode()
    fill_in(notebook, "lab", Result(Status.GRADED), [("lab.ipynb", handed_in)])
    assert shown in notebook.cells[-1].source
    assert determine_grade(notebook.cells[-1]) == (mark, 2)
