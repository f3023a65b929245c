"""Picks the file to grade for each notebook of an assignment, or says why there is none."""

import ast
from dataclasses import dataclass, field

from optgrade.grading.assignment import Assignment
from optgrade.grading.sources import MAX_CODE, Answers, Source, read_sources
from optgrade.grading.unpack import Files
from optgrade.model.results import Refusal, Status
from optkit.loading.cells import Cell
from optkit.loading.statements import Statement, read_cell
from optkit.settings import Notebook

RULE = "the most exercises worked on, then the assignment's own file name, then a notebook, then the first by name"
MAX_LISTED = 5


@dataclass(frozen=True)
class Choice:
    notebook: Notebook
    name: str = ""  # of the file; empty if none was handed in for this notebook
    cells: list[Cell] = field(default_factory=list)
    helpers: dict[str, list[Cell]] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # reasons to hold the mark


def choose(files: Files, assignment: Assignment) -> list[Choice]:
    """Raises Refusal if there is no file for any of the notebooks."""
    notebooks = assignment.pack.notebooks
    sources, unread = _read(files)
    choices, refusals = [], []
    for notebook in notebooks:
        try:
            choices.append(_choose(notebook, sources, unread, assignment))
        except Refusal as refusal:
            refusals.append(refusal)
            missing = f"Nothing was found for {notebook.name}.ipynb."
            doubts = [] if refusal.status is Status.NO_ANSWERS else [f"{missing} {refusal}"]
            choices.append(Choice(notebook, repairs=[missing], flags=[missing], doubts=doubts))
    if len(refusals) < len(notebooks):
        return choices
    cause = str(refusals[0])
    if refusals[0].status is Status.NO_ANSWERS:
        cause = (
            f"None of the exercises is in {', '.join(name for name, _ in files[:MAX_LISTED]) or 'what was handed in'}."
        )
    wanted = " and ".join(f"{notebook.name}.ipynb or {notebook.name}.py" for notebook in notebooks)
    raise Refusal(refusals[0].status, f"{cause} Hand in {wanted}, as saved from Jupyter or your editor.")


def _choose(notebook: Notebook, sources: list[Source], unread: list[Refusal], assignment: Assignment) -> Choice:
    answers = {source: _answers(source, notebook, assignment) for source in sources}
    foreign = {source: other for source in sources if (other := _other_assignment(source, answers[source], assignment))}
    modules = [source for source in sources if not source.is_notebook]
    work = _worked(answers, modules)

    def rank(source: Source) -> tuple[object, ...]:
        return -len(work[source]), source.stem.lower() != notebook.name.lower(), not source.is_notebook, source.name

    ranked = sorted((s for s in sources if (answers[s] or work[s]) and s not in foreign), key=rank)
    doubts = [*foreign.values(), *unread]
    if not ranked:
        raise doubts[0] if doubts else Refusal(Status.NO_ANSWERS, "")
    chosen = ranked[0]
    if not work[chosen]:  # beside a file that may have been the work, an untouched stub does not earn a 0
        for doubt in doubts:
            if doubt.status is not Status.EMPTY:
                raise doubt

    # Of two modules with one name, the one beside the work is found first.
    modules.sort(key=lambda module: module.path.parent != chosen.path.parent)
    helpers = {module.name: module.cells for module in modules if module.name != chosen.name}
    choice = Choice(notebook, chosen.name, chosen.cells, helpers)
    if len(ranked) > 1:
        choice.repairs.append(f"Of {len(ranked)} files with the exercises in them, {chosen.label} was graded.")
    if not chosen.name.endswith(".ipynb" if chosen.is_notebook else ".py"):
        choice.repairs.append(f"{chosen.name} was read as {'a notebook' if chosen.is_notebook else 'a Python file'}.")
    if rivals := [source for source in ranked[1:] if _differs(work[source], work[chosen])]:
        others = ", ".join(source.label for source in rivals[:MAX_LISTED])
        choice.flags.append(f"Graded {chosen.label}, but {others} holds different work. The rule: {RULE}.")
    damaged = [cause for cause in unread if cause.status is Status.BROKEN_NOTEBOOK]
    choice.flags.extend(f"Graded {chosen.name}. {cause}" for cause in damaged[:MAX_LISTED])
    return choice


def _read(files: Files) -> tuple[list[Source], list[Refusal]]:
    sources: list[Source] = []
    unread = []
    for name, data in files:
        try:
            sources += read_sources(name, data)
        except Refusal as refusal:
            unread.append(refusal)
    if sum(source.size for source in sources) > MAX_CODE:
        limit = f"It holds more than the limit of {MAX_CODE:,} characters of code. Hand in only the notebook."
        raise Refusal(Status.TOO_LARGE, limit)
    return sources, unread


def _answers(source: Source, notebook: Notebook, assignment: Assignment) -> Answers:
    """Where no name is the answer, as in an imported notebook, a file is known by what it shares with the lesson."""
    named = [name for name in notebook.exercises if name not in assignment.free_form]
    if named and len(named) == len(notebook.exercises):
        return source.answers(named)
    given, statements = _given(notebook), source.statements()
    elsewhere = [
        statement for other in assignment.pack.notebooks if other is not notebook for statement in _given(other)
    ]
    shared = (_landmarks(given) - _landmarks(elsewhere)) & _landmarks(statements)
    answers = source.answers(named)
    if shared or source.stem.lower() == notebook.name.lower():
        answers |= dict.fromkeys({notebook.name, *shared} - answers.keys())
        lesson = {statement.text for statement in given}
        for statement in statements:
            if statement.text not in lesson and not statement.is_stub:
                answers[" ".join(sorted(statement.binds))] = statement.node
    return answers


def _given(notebook: Notebook) -> list[Statement]:
    return [statement for cell in notebook.given for statement in read_cell(cell).statements]


def _landmarks(statements: list[Statement]) -> set[str]:
    """What tells one lesson from another: its statements and the names that they define, imports apart."""
    telling = [s for s in statements if not (s.is_import or isinstance(s.node, ast.Raise) or "otter." in s.text)]
    return {s.text for s in telling} | {name for s in telling if s.is_definition for name in s.binds}


def _worked(answers: dict[Source, Answers], modules: list[Source]) -> dict[Source, Answers]:
    """Each file's answers without its stubs, and with those of the modules that it imports."""
    own = {source: {name: each for name, each in found.items() if each} for source, found in answers.items()}
    worked_modules = [module for module in modules if own[module]]
    work: dict[Source, Answers] = {}
    for source in answers:
        words = source.imported_words() if worked_modules else set()
        work[source] = {}
        for module in worked_modules:
            work[source] |= own[module] if module.stem in words else {}
        work[source] |= own[source]
    return work


def _other_assignment(source: Source, ours: Answers, assignment: Assignment) -> Refusal | None:
    """A name or two of ours in another assignment's file, such as a variable called grad, is no answer."""
    if len(ours) <= len(assignment.settings.exercises) / 3:
        for name, exercises in assignment.pack.others.items():
            if len(source.answers(exercises)) > len(ours):
                return Refusal(Status.OTHER_ASSIGNMENT, f"{source.name} is the assignment {name}.")
    return None


def _differs(theirs: Answers, ours: Answers) -> bool:
    """Comments and layout apart."""

    def shape(answer: ast.stmt | str | None) -> object:
        return ast.dump(answer) if isinstance(answer, ast.stmt) else answer

    return any(shape(answer) != shape(ours.get(name)) for name, answer in theirs.items())
