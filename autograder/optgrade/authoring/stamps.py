"""For each exercise, a key of all that decides how its right and wrong answers fare."""

import ast
import json
from collections.abc import Collection
from dataclasses import astuple

from optgrade.authoring import names
from optgrade.authoring.master import right_answers
from optgrade.grading.assignment import Assignment
from optgrade.model.keys import digest
from optkit.checks.collect import HIDDEN, PUBLIC
from optkit.hints.code import Code
from optkit.hints.symptoms import FORMAT
from optkit.loading.cells import script_cells

SPLIT_BY_EXERCISE = ("master.py", "mistakes.py", "right_answers.py", PUBLIC, HIDDEN)


def exercise_stamps(assignment: Assignment) -> dict[str, str]:
    pack, suites = assignment.pack, assignment.suites
    work = assignment.work(script_cells("master.py", pack.sources["master.py"]))
    instances = json.loads(pack.term).get("instances", {})
    alternatives = right_answers(pack.sources["right_answers.py"], pack.settings.exercises)
    other_answers = ast.parse(pack.sources["right_answers.py"]).body
    helpers = {file: text for file, text in sorted(pack.sources.items()) if file not in SPLIT_BY_EXERCISE}
    common = digest(FORMAT, helpers, pack.data, pack.limits)
    tests = {name: {check.function.__name__ for check in (*each.public, *each.hidden)} for name, each in suites.items()}
    files = [_top_level(pack.sources.get(file, "")) for file in (PUBLIC, HIDDEN)]

    stamps = {}
    for name, suite in suites.items():
        others = names.needed_for(alternatives.get(name, []), other_answers)
        called = [name, *sorted(names.unbound(ast.Module(list(others), [])))]
        reached = Code(tuple(called), work.first, ()).reached
        unrelated = set(work.functions) - {bound for each in reached for bound in each.binds}
        if name not in work.functions or suite.is_free_form:
            unrelated = set()
        arguments = {key for check in suite.hidden for case in check.cases.values() for key in case}
        foreign_tests = set().union(*tests.values()) - tests[name]
        stamps[name] = digest(
            common,
            suite.exercise,
            [each.text for each in work.script.statements if not (each.is_definition and each.binds <= unrelated)],
            [_without(file, foreign_tests) for file in files],
            json.dumps({key: instances[key] for key in arguments & instances.keys()}, sort_keys=True),
            [astuple(mistake) for mistake in assignment.mistakes if mistake.exercise == name],
            [ast.unparse(node) for node in others],
        )
    return stamps


def _top_level(source: str) -> list[tuple[str, str]]:
    """Each statement's name, if it is a definition, and its text."""
    lines, found = source.split("\n"), []
    for node in ast.parse(source).body:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        found.append((getattr(node, "name", ""), "\n".join(lines[first - 1 : node.end_lineno])))
    return found


def _without(statements: list[tuple[str, str]], tests: Collection[str]) -> list[str]:
    """A test stays if another statement calls it."""
    kept = [text for name, text in statements if name not in tests]
    return kept + [text for name, text in statements if name in tests and any(f"{name}(" in each for each in kept)]
