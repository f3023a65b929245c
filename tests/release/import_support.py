"""Made-up assignments in otter's and nbgrader's formats, and answers in those tools' own student notebooks."""

import json

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

from optgrade.authoring.term import current_pack
from optgrade.files import folder_entries
from optgrade.grading.job import Job
from optgrade.grading.worker import grade_files, shut_down
from optgrade.model.course import Course
from optgrade.services.import_assignment import import_assignment
from tests.support import write_all

COURSE = "term: t\nstart: 2027-01-11\nseed: a-secret-seed\nassignments:\n  other:\n    exercises: {f: 1}\n"
KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
code, markdown, raw = new_code_cell, new_markdown_cell, new_raw_cell


def saved(*cells):
    return nbformat.writes(new_notebook(cells=list(cells), metadata=KERNEL))


def shows(source, value="", printed=""):
    """A test cell of otter's, with its saved output."""
    outputs = [new_output("stream", text=printed)] if printed else []
    outputs += [new_output("execute_result", {"text/plain": value})] if value else []
    return code(source, outputs=outputs)


def question(settings, text, solution, tests=(), prompt=None):
    cells = [raw(f"# BEGIN QUESTION\n{settings}"), markdown(text)]
    cells += [raw("# BEGIN PROMPT"), prompt, raw("# END PROMPT")] if prompt else []
    cells += [raw("# BEGIN SOLUTION"), solution, raw("# END SOLUTION")]
    cells += [raw("# BEGIN TESTS"), *tests, raw("# END TESTS")] if tests else []
    return [*cells, raw("# END QUESTION")]


def role(cell, name, *flags, **points):
    roles = {flag: flag in flags for flag in ("grade", "solution", "locked", "task")}
    cell.metadata.nbgrader = {"schema_version": 3, "grade_id": name, **roles, **points}
    return cell


def answer(name, source):
    return role(code(source), name, "solution")


def graded(name, points, source):
    return role(code(source), name, "grade", "locked", points=points)


def filled_in(stub, answers):
    """Each answer takes the place of the cell that begins with its key."""
    notebook = json.loads(stub)
    for start, source in answers.items():
        [cell] = [cell for cell in notebook["cells"] if "".join(cell["source"]).startswith(start)]
        cell["source"] = source
    return json.dumps(notebook)


def imported(root, source):
    """Returns the import's notes."""
    return import_assignment(Course(write_all(root, {"grading.yml": COURSE})), "lab", source).notes


def results(root, folders):
    job = Job(current_pack(Course(root), "lab"))
    try:
        return {f.name: grade_files(job, [(e.name, e.read()) for e in folder_entries(f)]) for f in folders}
    finally:
        shut_down()


def scores(result):
    assert result.total is not None and not result.holds, result
    return {exercise.name: exercise.score for exercise in result.exercises}
