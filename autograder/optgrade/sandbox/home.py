"""The folder that a student's code runs in."""

import os
from collections.abc import Mapping
from pathlib import Path

from optgrade import temporary


class Home:
    """Has the assignment's files in `given`, and links to them in `scratch`, which becomes the working folder."""

    def __init__(self, path: Path, data: Mapping[str, bytes]) -> None:
        self.path, self.scratch = path, path / "scratch"
        os.umask(0o022)
        self.scratch.mkdir(parents=True)
        (path / "given").mkdir()
        for name, content in data.items():
            (path / "given" / name).parent.mkdir(parents=True, exist_ok=True)
            (path / "given" / name).write_bytes(content)
        self.given = {each.name for each in (path / "given").iterdir()}
        os.chdir(self.scratch)
        self.clear_scratch()

    def clear_scratch(self) -> None:
        """Leaves only links to the assignment's files."""
        found = list(self.scratch.iterdir())
        if {path.name for path in found} != self.given or not all(map(_is_link_to_given, found)):
            temporary.remove(*found)
            for name in self.given:
                (self.scratch / name).symlink_to(f"../given/{name}")


def _is_link_to_given(path: Path) -> bool:
    return path.is_symlink() and path.readlink() == Path("../given", path.name)
