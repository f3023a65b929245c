"""For each exercise, a key of all that decides how its right and wrong answers fare."""

import ast
import json
import re
from collections.abc import Collection
from dataclasses import astuple

from optgrade.authoring import names
from optgrade.authoring.master import right_answers
from optgrade.grading.assignment import Assignment
from optgrade.model.keys import digest
from optkit.checks.collect import HIDDEN, PUBLIC
from optkit.checks.suite import Suite
from optkit.hints import FORMAT
from optkit.hints.code import Code
from optkit.loading.cells import script_cells

SPLIT_BY_EXERCISE = ("master.py", "mistakes.py", "right_answers.py", PUBLIC, HIDDEN)


def exercise_stamps(assignment: Assignment) -> dict[str, str]:
    """All of the pack goes into each, except what belongs to other exercises that this one never calls."""
    pack, suites = assignment.pack, assignment.suites
    answers = Answers(assignment)
    instances = json.loads(pack.term).get("instances", {})
    helpers = {file: text for file, text in sorted(pack.sources.items()) if file not in SPLIT_BY_EXERCISE}
    common = digest(FORMAT, helpers, pack.data, pack.limits)
    tests = {name: {check.function.__name__ for check in (*each.public, *each.hidden)} for name, each in suites.items()}
    files = [_top_level(pack.sources.get(file, "")) for file in (PUBLIC, HIDDEN)]

    stamps = {}
    for name, suite in suites.items():
        foreign_tests = set().union(*tests.values()) - tests[name]
        stamps[name] = digest(
            common,
            suite.exercise,
            answers.code_behind(suite),
            [_without(file, foreign_tests) for file in files],
            json.dumps({key: instances[key] for key in arguments_of(suite) & instances.keys()}, sort_keys=True),
            [astuple(mistake) for mistake in assignment.mistakes if mistake.exercise == name],
        )
    return stamps


def arguments_of(suite: Suite) -> set[str]:
    """Of its hidden checks. Some of them name lists of instances."""
    return {key for check in suite.hidden for case in check.cases.values() for key in case}


class Answers:
    """The master and right_answers.py, and which parts of them an exercise's checks can reach."""

    def __init__(self, assignment: Assignment) -> None:
        pack = assignment.pack
        self.work = assignment.work(script_cells("master.py", pack.sources["master.py"]))
        self.mistakes = assignment.mistakes
        source = pack.sources["right_answers.py"]
        statements = ast.parse(source).body
        self.other_answers = {
            exercise: ast.Module(names.needed_for(others, statements), [])
            for exercise, others in right_answers(source, pack.settings.exercises).items()
        }

    def code_behind(self, suite: Suite) -> list[str]:
        reached = self._reached(suite)
        is_function = suite.name in self.work.functions and not suite.is_free_form
        unrelated = set(self.work.functions) - reached if is_function else set()
        kept = [each for each in self.work.script.statements if not (each.is_definition and each.binds <= unrelated)]
        others = [ast.unparse(module) for exercise, module in self.other_answers.items() if exercise in reached]
        return [each.text for each in kept] + others

    def _reached(self, suite: Suite) -> set[str]:
        """The names that its checks and mistakes use, and those that any right answer to one of these uses in turn."""
        wanted = {suite.name, *suite.answers}
        for mistake in self.mistakes:
            if mistake.exercise == suite.name:
                wanted.update(re.findall(r"\w+", " ".join(mistake.edits.values())))
        reached: set[str] = set()
        while wanted - reached:
            reached |= wanted
            for statement in Code(tuple(reached), self.work.first, ()).reached:
                wanted |= statement.binds
            for exercise in reached & self.other_answers.keys():
                wanted |= names.unbound(self.other_answers[exercise])
        return reached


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
