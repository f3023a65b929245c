"""The course folder for nbgrader's own commands. All that nbgrader and staff add to it is left alone."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from optgrade.errors import UserError
from optgrade.files import folder_entries, safe_name, to_text, write_atomically
from optgrade.model.course import Pack
from optgrade.notebooks import as_ipynb
from optgrade.outputs import Outputs
from optgrade.packaging.nbgrader.source_notebook import source_cells
from optgrade.packaging.packed import NBGRADER_PACKS, encode

TERM = f"{NBGRADER_PACKS}/term.txt"

# It imports nothing: nbgrader passes over a config file that raises, and would then run student code itself.
SETTINGS = """\
# optgrade gives the marks, and runs student code in its sandbox. Keep these lines, and add your own below.
c = get_config()
c.GenerateAssignment.preprocessors.insert(4, "optgrade.packaging.nbgrader.steps.OurStubs")
c.Autograde.pre_convert_hook = "optgrade.packaging.nbgrader.steps.under_any_name"
c.Autograde.exporter_class = "optgrade.packaging.nbgrader.steps.FromRelease"
c.Autograde.sanitize_preprocessors = ["optgrade.packaging.nbgrader.steps.Sanitize"]
c.Autograde.autograde_preprocessors = ["optgrade.packaging.nbgrader.steps.Mark"]
c.ExportApp.plugin_class = "optgrade.packaging.nbgrader.steps.Export"
"""
ANY_SETTINGS = re.compile(
    r'^# optgrade gives the marks,.*?^c\.ExportApp\.plugin_class = "optgrade[\w.]*"\r?\n?', re.M | re.S
)


class NbgraderCourse:
    """A new term's folder is made beside the last one's, and takes its place: two gradebooks never mix."""

    def __init__(self, root: Path, term: str) -> None:
        self.root, self.term = root, term
        earlier = (root / TERM).read_text(encoding="utf-8") if (root / TERM).is_file() else term
        self.aside = root.with_name(safe_name(f"{root.name}-{earlier}")) if earlier != term else None
        if self.aside and self.aside.exists():
            raise UserError(f"{root} is the course of {earlier}, and {self.aside} is taken. Move one of them away.")
        self.folder = root.with_name(f".{root.name}-next") if self.aside else root

    def released(self) -> list[str]:
        return [path.stem for path in (self.root / NBGRADER_PACKS).glob("*.pack")]

    def added_by_staff(self, name: str, ours: Mapping[str, bytes]) -> dict[str, bytes]:
        """The other files in an assignment's source folder, which nbgrader hands out too."""
        source = self.folder / "source" / name
        entries = [entry for entry in folder_entries(source) if not entry.unsafe] if source.is_dir() else []
        others = [entry for entry in entries if entry.name not in ours and not entry.name.startswith("optkit/")]
        return {str(source / entry.name): entry.read() for entry in others}

    def stage(self, packs: Mapping[str, Pack], bundles: Mapping[str, dict[str, bytes]], stack: ExitStack) -> Outputs:
        within = tuple(f"source/{name}/" for name in packs)
        outputs = stack.enter_context(Outputs(self.folder, within=within, unrecorded=self._first_release))
        outputs.write(TERM, self.term)
        for name, pack in packs.items():
            notebooks = {f"{lesson.name}.ipynb": as_ipynb(source_cells(lesson, pack)) for lesson in pack.lessons}
            for file, content in (bundles[name] | notebooks).items():
                outputs.write(f"source/{name}/{file}", content)
            outputs.write(f"{NBGRADER_PACKS}/{name}.pack", encode(pack))
        return outputs

    def finish(self) -> Path | None:
        """Follows the commit. Returns where an earlier term's course was moved."""
        config = self.folder / "nbgrader_config.py"
        theirs = to_text(config.read_bytes()) if config.is_file() else ""
        text, replaced = ANY_SETTINGS.subn(SETTINGS, theirs)
        write_atomically(config, text if replaced else f"{theirs}\n{SETTINGS}".lstrip("\n"))
        if self.aside:
            self.root.rename(self.aside)
            self.folder.rename(self.root)
        return self.aside

    def _first_release(self) -> Iterator[str]:
        """optgrade 1.0 kept no record, but the student.zip that it made lists the same files."""
        yield TERM
        for name in self.released():
            yield f"{NBGRADER_PACKS}/{name}.pack"
            if zipfile.is_zipfile(bundle := self.root.parent / name / "student.zip"):
                with zipfile.ZipFile(bundle) as archive:
                    yield from (f"source/{name}/{file}" for file in archive.namelist())
