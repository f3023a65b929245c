"""What the zip's run_autograder starts. otter's own runner gives up on many an upload, and starts a kernel."""

import json
from pathlib import Path

from optgrade.files import write_atomically
from optgrade.grading.worker import shut_down
from optgrade.packaging.packed import OTTER_PACK, grade_folder, staff_notes


def main(root: Path) -> None:
    source = root / "source"
    result, _ = grade_folder(source / OTTER_PACK, root / "submission", [source, root / "results"])
    shut_down()

    # Only now, so that otter and a student's code never hold memory at the same time.
    from otter.run import AutograderConfig

    from optgrade.packaging.otter.plugin import Marks

    marks = Marks(result)
    config = AutograderConfig(json.loads((source / "otter_config.json").read_bytes()))
    write_atomically(root / "results/results.json", json.dumps(marks.to_gradescope_dict(config), indent=1))
    print(staff_notes(result))
