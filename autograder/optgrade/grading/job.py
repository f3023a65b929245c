"""What a worker is told, once, about a run."""

import re
from functools import cache
from pathlib import Path

from msgspec import Struct, field

from optgrade.model.course import Pack
from optgrade.model.keys import code_digest, digest


@cache
def engine_digest() -> str:
    """Changes with any code that has a part in a result."""
    root = Path(__file__).parents[2]
    folders = ["optkit", "optgrade/grading", "optgrade/sandbox"]
    files = [root / "optgrade/files.py", root / "optgrade/notebooks.py", root / "optgrade/model/results.py"]
    files += [path for folder in folders for path in sorted((root / folder).rglob("*.py"))]
    return code_digest(files)


class Job(Struct, frozen=True):
    pack: Pack
    secrets: tuple[str, ...] = ()  # paths that the sandbox must prove unreadable
    confined: bool = True
    engine: str = field(default_factory=engine_digest)

    def stamp(self) -> str:
        """A stored result with this stamp need not be made again."""
        return digest(self.pack.digest(), self.engine, self.confined)

    def imports(self) -> list[str]:
        """The libraries that the lesson imports, and so most answers will."""
        code = "\n".join(cell for notebook in self.pack.notebooks for cell in notebook.given)
        modules = set(re.findall(r"^(?:import|from) ([\w.]+)", code, re.M))
        return sorted(name for name in modules if name.partition(".")[0] not in self.pack.own_modules)
