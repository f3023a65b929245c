"""Imported tests, written out as checks. Each check stands alone, so it brings along what it needs of earlier tests."""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from optgrade.authoring import names
from optgrade.authoring.importing.imported import Imported, ImportedTest
from optgrade.authoring.markers import Part, split
from optgrade.notebooks import NotebookCell, as_python, parse
from optkit.loading.statements import read_cell

HEADER = "import pytest\n\nfrom optkit.checks.imported import InNotebook\n"
ONLY_LOOK = {  # the commonest methods of tables, arrays and texts in tests; any other costs a test its speed
    *("all", "any", "column", "count", "equals", "get", "head", "item", "items", "keys", "lower", "max", "mean"),
    *("min", "round", "std", "strip", "sum", "take", "tolist", "unique", "values"),
}
SEEDING = re.compile(r"random\.seed\(")


@dataclass(frozen=True)
class Step:
    """A test, or the public part of one, with what it needs and leaves."""

    test: ImportedTest
    code: str
    tree: ast.Module
    after: tuple["Step", ...] = ()  # the earlier ones that it depends on, in order


class Scope:
    """What a notebook's own code defines."""

    def __init__(self, cells: list[NotebookCell]) -> None:
        statements = [pair for cell in cells for pair in _statements(cell)]
        used = set().union(*(names.mentioned(node) for node, _ in statements))
        given = [node for node, solved in statements if not solved]
        # A given function that only tests call, such as `assert_raises`, is part of the tests.
        helpers = [node for node in given if isinstance(node, ast.FunctionDef) and node.name not in used]
        self.trusted: list[ast.stmt] = [node for node in given if isinstance(node, names.IMPORTS) or node in helpers]
        own = [node for node, _ in statements if node not in self.trusted]
        self.bound = set().union(*map(names.bound, own))
        imported = set().union(*map(names.bound, self.trusted))
        self.shared = self.bound | (set().union(*map(names.mentioned, own)) - imported - set(dir(builtins)))
        self.definitions: list[ast.stmt] = [node for node in own if isinstance(node, names.DEFINITIONS)]
        self.variables = self.bound - set().union(*map(names.bound, self.definitions))

    def altered_by_calls(self, test: ast.Module) -> set[str]:
        """The variables that the functions and classes which it uses change, such as a global counter."""
        called = ast.Module(names.needed_for(names.mentioned(test), self.definitions), [])
        statements = read_cell(ast.unparse(called)).statements
        return self.variables & set().union(*(statement.alters for statement in statements))


def check_files(imported: Imported) -> dict[str, str]:
    checks: dict[bool, list[str]] = {True: [], False: []}
    for items in imported.notebooks.values():
        for test in (item for item in items if isinstance(item, ImportedTest)):
            for command in re.findall(r"(?m)^\s*# ([%!].*)", runnable(test.code)):
                if f"# {command}" not in test.code:
                    imported.notes.append(f"{test.exercise}: the line `{command}` of its test is left out.")
        scope = Scope([item for item in items if isinstance(item, NotebookCell)])
        for public, found in checks.items():
            steps = list(_steps(items, scope, public))
            for exercise in dict.fromkeys(step.test.exercise for step in steps if step.test.exercise):
                tests = [item for item in items if isinstance(item, ImportedTest) and item.exercise == exercise]
                own = [step for step in steps if step.test.exercise == exercise]
                found += _checks(own, tests, scope, imported, public)
    files = {"public_checks.py": checks[True], "hidden_checks.py": checks[False]}
    return {file: "\n\n".join([HEADER, *found]) for file, found in files.items() if found}


def leaves_for_the_lesson(test: ImportedTest, items: list[NotebookCell | ImportedTest]) -> bool:
    """Whether the lesson's own code reads a name that only this test's public part defines."""
    lesson = [node for item in items if isinstance(item, NotebookCell) for node, _ in _statements(item)]
    return bool(names.bound(tree_of(test.public_code)) & names.unbound(ast.Module(lesson, [])))


def runnable(code: str) -> str:
    """A timed statement is run, and IPython's other commands are left out."""
    return as_python(re.sub(r"(?m)^([ \t]*)%{1,2}time\b[ \t]*", r"\1", code))


def tree_of(code: str) -> ast.Module:
    return parse(runnable(code)) or ast.Module([], [])


def _statements(cell: NotebookCell) -> Iterator[tuple[ast.stmt, bool]]:
    """Each with whether it has a solution in it."""
    if cell.kind == "code":
        whole = [Part.whole(cell.source)] if cell.role.get("solution") and "SOLUTION" not in cell.source else []
        parts = split(cell.source, lambda line: f"The cell that begins with {cell.source[:40]!r}", code=True)
        solutions = whole or [part for part in parts if part.is_solution]
        for node in tree_of(cell.source).body:
            yield node, any(part.overlaps(node) for part in solutions)


def _steps(items: list[NotebookCell | ImportedTest], scope: Scope, public: bool) -> Iterator[Step]:
    steps: list[Step] = []
    holders: dict[str, list[Step]] = {}  # for each name, the tests that made it what it is now
    for item in items:
        if isinstance(item, NotebookCell):
            for node, _ in _statements(item):
                holders |= {name: [] for name in names.bound(node)}
            continue
        code = runnable(item.public_code if public else item.code)
        tree = tree_of(code)
        if not tree.body and parse(code) and (public or not item.exercise):
            continue
        altered = scope.altered_by_calls(tree)
        reads = _reads(tree) | altered
        earlier = {id(each) for name in reads for step in holders.get(name, []) for each in (*step.after, step)}
        steps.append(Step(item, code, tree, tuple(step for step in steps if id(step) in earlier)))
        left = names.bound(tree) if item.shows is None else set()  # a doctest leaves no names behind
        variables = scope.variables | {name for name in holders if holders[name]}
        for name in left | altered | _changed(tree, variables, item):
            holders[name] = [*(holders.get(name, []) if name in reads else []), steps[-1]]
        yield steps[-1]


def _reads(tree: ast.Module) -> set[str]:
    """The names that it uses before it has set them itself."""
    reads: set[str] = set()
    own: set[str] = set()
    for node in tree.body:
        if isinstance(node, ast.Assign):
            parts = [node.value, *(target for target in node.targets if not names.bound(target))]
            reads |= set().union(*map(names.mentioned, parts)) - own
        elif isinstance(node, ast.AugAssign | ast.Delete):
            reads |= names.mentioned(node) - own
        else:
            reads |= names.mentioned(node) - names.bound(node) - own
        own |= names.bound(node)
    return reads


def _changed(tree: ast.Module, variables: set[str], test: ImportedTest) -> set[str]:
    """The variables that it may change: by assigning, or by a method that may be one like `stack.push(1)`."""
    targets: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr not in ONLY_LOOK:
            targets.append(node.func.value)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Name):
            targets += [] if node is tree.body[-1] and test.shows else node.value.args  # as in `sort(items)`
        elif isinstance(node, ast.Attribute | ast.Subscript | ast.Name) and not isinstance(node.ctx, ast.Load):
            targets += [] if isinstance(node, ast.Name) and test.shows is not None else [node]
    return set().union(*map(names.mentioned, targets)) & variables


def _checks(
    steps: list[Step], tests: list[ImportedTest], scope: Scope, imported: Imported, public: bool
) -> Iterator[str]:
    """A test with a hidden part has its points in the hidden check, which runs it whole."""
    exercise = tests[0].exercise
    is_public = [test.public_code == test.code for test in tests]
    if exercise in imported.all_or_nothing and len(tests) > 1:
        if all(is_public) == public:
            yield _check(f"{exercise}_whole", "Passes every test.", steps, imported.points[exercise], scope, imported)
        steps = [replace(step, test=replace(step.test, points=0)) for step in steps] if public else []
    for step in steps:
        number = next(n for n, test in enumerate(tests) if test.code is step.test.code)
        if public or not is_public[number]:
            points = step.test.points if is_public[number] == public else 0
            title = ast.get_docstring(step.tree) or (f"Test {number + 1}." if len(tests) > 1 else "Its tests.")
            yield _check(f"{exercise}_{number + 1}", title.partition("\n")[0], [step], points, scope, imported)


def _check(name: str, title: str, steps: list[Step], weight: float, scope: Scope, imported: Imported) -> str:
    earlier: list[Step] = []
    for step in steps:
        earlier += [each for each in step.after if not any(each is known for known in (*earlier, *steps))]
    lines = [_docstring(title), f"tests = InNotebook({', '.join(_options([*earlier, *steps], scope, imported))})"]
    lines += [f"tests.prepare({_literal(step.code)})" for step in earlier]
    for step in steps:
        extras = {"shows": step.test.shows, "message": step.test.message or None}
        arguments = [_literal(step.code), *(f"{key}={value!r}" for key, value in extras.items() if value is not None)]
        lines.append(f"tests.run({', '.join(arguments)})")
    marks = f'@pytest.mark.exercise("{steps[0].test.exercise}")\n@pytest.mark.weight({weight!r})\n'
    body = textwrap.indent("\n".join(lines), "    ")
    return f"{marks}def test_{name}(notebook):\n{body}\n"


def _options(steps: list[Step], scope: Scope, imported: Imported) -> Iterator[str]:
    """The arguments of InNotebook."""
    yield "notebook"
    statements = [node for step in steps for node in step.tree.body]
    used = set().union(*map(names.mentioned, statements), *map(names.bound, statements))
    if trusted := names.needed_for(used - scope.bound, scope.trusted):
        yield "imports=" + _literal("\n".join(map(ast.unparse, trusted)))
    used = used.union(*map(names.mentioned, trusted))
    own_imports = set().union(*(names.bound(node) for node in statements if isinstance(node, names.IMPORTS)))
    if shared := (used & scope.shared) - own_imports:
        yield f"shared={sorted(shared)}"
    if any(SEEDING.search(step.code) for step in steps) or ".seed(" in imported.before_each_cell:
        yield "seeded=True"
    if any(_changed(step.tree, scope.variables, step.test) or scope.altered_by_calls(step.tree) for step in steps):
        yield "changes_it=True"
    if steps[-1].test.shows is not None:
        yield "doctests=True"


def _docstring(text: str) -> str:
    return repr(text) if re.search(r'["\\]', text) else f'"""{text}"""'


def _literal(code: str) -> str:
    """As it was typed, where a string can hold it so."""
    code = code.strip("\n")
    quotes = next((quotes for quotes in ('"""', "'''") if quotes not in code), None)
    if "\n" not in code or not quotes or code != textwrap.dedent(code):
        return repr(code)
    return f"r{quotes}\n{textwrap.indent(code, '    ')}\n{quotes}"
