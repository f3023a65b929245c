"""optgrade replaces and deletes only what it wrote, and a folder's files change as one set."""

from pathlib import Path

import pytest

from optgrade.errors import UserError
from optgrade.outputs import RECORD, Outputs, commit
from tests.support import write_all


def put(folder, files, **options):
    with Outputs(folder, **options) as outputs:
        for name, content in files.items():
            outputs.write(name, content, made_from=content)
        return [path.relative_to(folder).as_posix() for path in commit(outputs)]


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != RECORD]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_own_files_are_replaced_and_deleted_and_others_stay(tmp_path):
    write_all(tmp_path, {".draft-notes.txt": "mine", "pages/mine.html": "mine"})
    put(tmp_path, {"a": "1", "same": "1", "pages/b": "1", "old/c": "1"})
    assert put(tmp_path, {"a": "2", "same": "1"}) == ["a", "old/c", "pages/b"]
    assert contents(tmp_path) == {".draft-notes.txt": "mine", "pages/mine.html": "mine", "a": "2", "same": "1"}
    assert not (tmp_path / "old").exists()


@pytest.mark.parametrize("theirs", ["replaced", "deleted", "new", "folder"])
def test_a_file_in_the_way_stops_every_change_in_every_folder(tmp_path, theirs):
    put(tmp_path / "one", {"a": "1"})
    put(tmp_path / "two", {"replaced": "1", "deleted": "1"})
    write_all(tmp_path / "two", {theirs: "mine"})
    before = contents(tmp_path)
    with Outputs(tmp_path / "one") as one, Outputs(tmp_path / "two") as two:
        one.write("a", "2")
        for name in ("replaced", "new", "folder/b"):
            two.write(name, "2")
        with pytest.raises(UserError, match=f"two/{theirs} "):
            commit(one, two)
    assert contents(tmp_path) == before


def test_a_run_that_fails_leaves_not_even_a_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), Outputs(tmp_path / "new/folder") as outputs:
        outputs.write("a", str(1 / 0))
    assert not list(tmp_path.iterdir())


def test_a_file_is_kept_only_while_it_is_current(tmp_path):
    put(tmp_path, {"current": "1", "stale": "1", "gone": "1"})
    (tmp_path / "gone").unlink()
    with Outputs(tmp_path) as outputs:
        assert [outputs.keep("current", "1"), outputs.keep("stale", "2"), outputs.keep("gone", "1")] == [1, 0, 0]
        commit(outputs)
    assert contents(tmp_path) == {"current": "1"}


def test_a_run_is_in_charge_of_its_own_part_alone(tmp_path):
    put(tmp_path, {"one/a": "1", "two/a": "1"})
    put(tmp_path, {"one/b": "2"}, within=("one/",))
    assert contents(tmp_path) == {"one/b": "2", "two/a": "1"}


def test_files_from_before_there_was_a_record_are_adopted_once(tmp_path):
    write_all(tmp_path, {"a": "old", "b": "old"})
    put(tmp_path, {"a": "new"}, unrecorded=lambda: ["a", "b", "c"])
    assert contents(tmp_path) == {"a": "new"}
    write_all(tmp_path, {"c": "mine"})
    with pytest.raises(UserError, match="not written by optgrade"):
        put(tmp_path, {"c": "new"}, unrecorded=lambda: ["c"])


def test_the_next_run_completes_one_that_died_half_way(tmp_path, monkeypatch):
    put(tmp_path, {"a": "1", "b": "1"})
    replace = Path.replace
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "replace", lambda draft, path: 1 / 0 if path.name == "b" else replace(draft, path))
        put(tmp_path, {"a": "2", "b": "2"})
    with Outputs(tmp_path) as outputs:
        assert not outputs.keep("a", "1")
    put(tmp_path, {"a": "3", "b": "3"})
    assert contents(tmp_path) == {"a": "3", "b": "3"}
