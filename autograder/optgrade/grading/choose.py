"""Which of a submission's files is the work, or why none is."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from optgrade.grading.sources import MAX_CODE, Answers, Source, read_source
from optgrade.grading.unpack import Files
from optgrade.model.course import Pack
from optgrade.model.results import Refusal, Status
from optkit.loading.cells import Cell

RULE = "the most exercises worked on, then the assignment's own file name, then a notebook, then the first by name"


@dataclass(frozen=True)
class Work:
    name: str
    cells: list[Cell]
    helpers: dict[str, list[Cell]]
    repairs: list[str]
    flags: list[str]


def choose(files: Files, pack: Pack) -> Work:
    try:
        return _choose(files, pack)
    except Refusal as refusal:
        wanted = f"Hand in {pack.settings.name}.ipynb or {pack.settings.name}.py, as saved from Jupyter or your editor."
        raise Refusal(refusal.status, f"{refusal} {wanted}") from None


def _choose(files: Files, pack: Pack) -> Work:
    sources, unread = _read(files)
    answers = {source: source.answers(pack.settings.exercises) for source in sources}
    foreign = dict(_other_assignments(answers, pack))
    modules = [source for source in sources if not source.is_notebook]
    work = _work(answers, modules)
    ranked = sorted(
        (source for source in sources if (answers[source] or work[source]) and source not in foreign),
        key=lambda s: (-len(work[s]), s.stem.lower() != pack.settings.name.lower(), not s.is_notebook, s.name),
    )
    if not ranked:
        names = ", ".join(name for name, _ in files[:5]) or "what was handed in"
        raise [*foreign.values(), *unread, Refusal(Status.NO_ANSWERS, f"None of the exercises is in {names}.")][0]
    chosen = ranked[0]
    if not work[chosen]:  # beside a file that may have been the work, an untouched stub does not earn a 0
        for doubt in (*foreign.values(), *unread):
            if doubt.status is not Status.EMPTY:
                raise doubt

    repairs, flags = [], []
    if len(ranked) > 1:
        repairs.append(f"Of {len(ranked)} files with the exercises in them, {chosen.name} was graded.")
    if not chosen.name.endswith(".ipynb" if chosen.is_notebook else ".py"):
        repairs.append(f"{chosen.name} was read as {'a notebook' if chosen.is_notebook else 'a Python file'}.")
    if rivals := [source.name for source in ranked[1:] if _differs(work[source], work[chosen])]:
        flags.append(f"Graded {chosen.name}, but {', '.join(rivals[:5])} holds different work. The rule: {RULE}.")
    flags += [f"Graded {chosen.name}. {cause}" for cause in unread if cause.status is Status.BROKEN_NOTEBOOK][:5]
    # Of two modules with one name, the one beside the work is found first.
    modules.sort(key=lambda module: module.path.parent != chosen.path.parent)
    helpers = {module.name: module.cells for module in modules if module is not chosen}
    return Work(chosen.name, chosen.cells, helpers, repairs, flags)


def _read(files: Files) -> tuple[list[Source], list[Refusal]]:
    sources: list[Source] = []
    unread = []
    for name, data in files:
        try:
            sources += filter(None, [read_source(name, data)])
        except Refusal as refusal:
            unread.append(refusal)
    if sum(source.size for source in sources) > MAX_CODE:
        raise Refusal(Status.TOO_LARGE, f"It holds more than the limit of {MAX_CODE:,} characters of code.")
    return sources, unread


def _work(answers: dict[Source, Answers], modules: list[Source]) -> dict[Source, Answers]:
    """Each file's answers without its stubs, and with those of the modules that it imports."""
    own = {source: {name: each for name, each in found.items() if each} for source, found in answers.items()}
    worked_modules = [module for module in modules if own[module]]
    work: dict[Source, Answers] = {}
    for source in answers:
        words = source.imported_words() if worked_modules else set()
        imported = (own[module] for module in worked_modules if module.stem in words)
        work[source] = {name: each for found in (*imported, own[source]) for name, each in found.items()}
    return work


def _other_assignments(answers: dict[Source, Answers], pack: Pack) -> Iterator[tuple[Source, Refusal]]:
    """A name or two of ours in another assignment's file, such as a variable called grad, is no answer."""
    for source, ours in answers.items():
        for name, exercises in pack.others.items():
            if len(ours) <= len(pack.settings.exercises) / 3 and len(source.answers(exercises)) > len(ours):
                yield source, Refusal(Status.OTHER_ASSIGNMENT, f"{source.name} is the assignment {name}.")


def _differs(theirs: Answers, ours: Answers) -> bool:
    """Comments and layout apart."""

    def shape(answer: ast.stmt | str | None) -> object:
        return ast.dump(answer) if isinstance(answer, ast.stmt) else answer

    return any(shape(answer) != shape(ours.get(name)) for name, answer in theirs.items())
