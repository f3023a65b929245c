"""The manual's links lead somewhere, and its commands are ones that optgrade takes."""

import re
import shlex

import click
import pytest

from optgrade.cli import cli
from tests.support import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r'(?:\]\(|src=")([^)"]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.is_file(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    table = README.read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


@each_page
def test_every_command_has_its_arguments_and_real_options(page, monkeypatch):
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: value)  # the examples' files do not exist
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text()))
    for line in re.findall(r"(?m)^(?:\.venv/bin/)?optgrade (.*)", blocks):
        name, *arguments = shlex.split(line, comments=True)
        cli.commands[name].make_context(name, arguments)
