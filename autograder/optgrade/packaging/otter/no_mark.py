"""Gradescope's results.json for a submission that gets no mark. It needs nothing of otter."""

from typing import Any

from optgrade.model.results import Result
from optgrade.packaging.packed import no_mark_notice, staff_notes
from optkit.text import describe


def without_mark(result: Result) -> dict[str, Any]:
    """Gradescope insists on a score. While one entry is hidden, it shows the student no total."""
    at_once = [no_mark_notice(result), *map(describe, result.previews)]
    tests = [
        {"name": "Not graded", "visibility": "visible", "output": "\n\n".join(at_once)},
        {"name": "For staff", "visibility": "hidden", "output": staff_notes(result)},
    ]
    tests = [test | {"status": "failed"} for test in tests]
    return {"score": 0, "stdout_visibility": "hidden", "test_output_format": "text", "tests": tests}
