"""The tutorial's own files and commands, from an empty folder to the upload."""

import re

from tests.support import ROOT, optgrade, totals, write_all


def test_the_tutorial_ends_with_marks_for_the_lms(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text().partition("## From an imported assignment")[0]
    master, entry, ann, bob, export = re.findall(r"(?s)```(?:python|yaml|csv)\n(.*?)```", page)
    init, *commands, serve = (line.split() for line in re.findall(r"(?m)^optgrade (.*)", page))
    assert serve == ["serve"]  # the desk has its own tests

    optgrade(*init, cwd=tmp_path)
    course = tmp_path / "course"
    files = {"solutions/warmup/master.py": master, "class/ann.py": ann, "class/bob.py": bob, "export.csv": export}
    write_all(course, files | {"grading.yml": (course / "grading.yml").read_text() + entry})
    for command in commands:
        optgrade(*command, cwd=course)

    results = course / "results/2027-spring/warmup"
    assert "test_negative" not in (course / "assignments/warmup/warmup.ipynb").read_text()
    assert totals(results) == {"ann": "10", "bob": "0"}
    assert "a wrong sign, in line 2" in (results / "feedback/bob.html").read_text()
    assert '"Ash, Ann",101,s101,ann,Lab A,10' in (results / "upload/canvas-grades.csv").read_text()
