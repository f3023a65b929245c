"""Finding the answers that are marked by hand, even if their cells were retyped or lost their metadata.

The cells that were handed in are matched with the stub's. What is left over at an answer's place belongs to it.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

from optgrade.files import to_text
from optgrade.grading.sources import versions
from optgrade.grading.unpack import Files
from optgrade.model.course import Pack
from optgrade.model.results import WrittenAnswer
from optgrade.notebooks import NotebookCell, joined, read_ipynb, read_script
from optkit.records import printable

MAX_CELLS = 5000
MAX_ANSWER_CELLS = 50
MAX_TEXT = 50_000
MAX_IMAGE_BYTES = 8_000_000  # of one answer's images together
TOO_LONG = "[The answer has more cells. See the submitted file.]\n"
ALIKE = 0.6  # the share of words that an edited cell still has in common with the stub's
IMAGE_TYPES = {  # by how they begin. An SVG can hold a script, so pages show each image in an <img>
    "image/png": (b"\x89PNG",),
    "image/jpeg": (b"\xff\xd8\xff",),
    "image/gif": (b"GIF8",),
    "image/svg+xml": (b"<svg", b"<?xml"),
}
SHOWN_IMAGE = re.compile(r"""(?:!\[[^\]\n]{0,200}\]\(|\bsrc=["']?)([^\s"'()>]+)""")
INLINE_IMAGE = re.compile(r"data:image/\w+;base64,([\w+/=]+)")
PLACEHOLDER = re.compile(
    r"^[^\w\n]*(YOUR ANSWER HERE|YOUR CODE HERE|raise NotImplementedError)[^\w\n]*$"
    r"|^_?Type your answer here, replacing this text\._?$|^\.\.\.$|<!-- (BEGIN|END) QUESTION -->",
    re.M,
)
NO_ANSWER = re.compile(r"^(grader\.(check|export)|check(_saved_file)?\(|## Submission$)", re.M)
Cells = Sequence[NotebookCell]


def written_answers(pack: Pack, files: Files) -> tuple[WrittenAnswer, ...]:
    found = {
        answer.exercise: answer for lesson in pack.lessons for answer in find_answers(lesson.name, lesson.stub, files)
    }
    return tuple(found[name] for name, exercise in pack.settings.exercises.items() if exercise.manual)


def find_answers(name: str, stub: Cells, files: Files) -> list[WrittenAnswer]:
    """Each of a notebook's answers, from the file that has most of them."""
    exercises = list(dict.fromkeys(cell.answer for cell in stub if cell.answer))
    candidates = []
    for file, cells in _notebooks(files) if exercises else ():
        places = _match(stub, cells)
        answers = [_answer(each, list(_answer_cells(each, stub, cells, places)), files) for each in exercises]
        has_its_name = PurePosixPath(file).stem.casefold() == name.casefold()
        if has_its_name or 2 * len(places) >= min(len(stub), len(cells)) > 0:  # else it is some other notebook
            given = sum(bool(answer.text) + bool(answer.images) for answer in answers)
            candidates.append(((given, len(places), has_its_name), answers))
    blank = [WrittenAnswer(exercise, "") for exercise in exercises]
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else blank


def _notebooks(files: Files) -> Iterator[tuple[str, Cells]]:
    for name, data in files:
        is_script = name.lower().endswith(".py")
        for text in versions(to_text(data)).values() if is_script or b'"cells"' in data else ():
            read = read_script if is_script and not text.lstrip().startswith("{") else read_ipynb
            with suppress(ValueError):
                yield name, read(text)[:MAX_CELLS]


def _match(stub: Cells, cells: Cells) -> dict[int, int]:
    """For each of the stub's cells that can still be told, its place among those handed in."""
    ours, theirs = [_words(cell) for cell in stub], [_words(cell) for cell in cells]
    places: dict[int, int] = {}
    for number, cell in enumerate(stub):  # a copy of an answer's cell has its metadata too, so the fullest counts
        same = [n for n, other in enumerate(cells) if cell.answer and _is_same_cell(cell, other)]
        if same and sum(other.answer == cell.answer for other in stub) == 1:
            places[number] = max(same, key=lambda n: (theirs[n] != ours[number], bool(theirs[n]), -n))
    keys = [words if words and not cell.answer else None for cell, words in zip(stub, ours, strict=True)]
    for block in SequenceMatcher(None, keys, theirs, autojunk=False).get_matching_blocks():
        places |= {block.a + step: block.b + step for step in range(block.size)}
    given, found = list(map(set, ours)), list(map(set, theirs))
    for number, cell in enumerate(stub):
        if number not in places:
            likeness = {n: _likeness(cell, given[number], cells[n], found[n]) for n in _gap(number, places, len(cells))}
            if likeness and max(likeness.values()) >= ALIKE:
                places[number] = max(likeness, key=likeness.__getitem__)
    return places


def _is_same_cell(ours: NotebookCell, theirs: NotebookCell) -> bool:
    return ours.answer == theirs.answer or (ours.id == theirs.id != "" and ours.kind == theirs.kind)


def _likeness(ours: NotebookCell, given: set[str], theirs: NotebookCell, found: set[str]) -> float:
    """The share of the given words that are still there."""
    if ours.kind != theirs.kind:
        return 0
    if ours.id == theirs.id != "" or (ours.role.get("grade_id") or 0) == theirs.role.get("grade_id"):
        return 2
    return len(given & found) / len(given) if given else 0


def _gap(number: int, places: dict[int, int], size: int) -> list[int]:
    """The unmatched cells between those that match the stub's nearest cells above and below."""
    above = max((other for other in places if other < number), default=None)
    start = 0 if above is None else places[above] + 1
    taken = set(places.values())
    end = min((place for other, place in places.items() if place >= start and other != number), default=size)
    return [place for place in range(start, end) if place not in taken]


def _answer_cells(exercise: str, stub: Cells, cells: Cells, places: dict[int, int]) -> Iterator[NotebookCell]:
    taken = set(places.values())
    chosen: list[int] = []
    for number in (number for number, cell in enumerate(stub) if cell.answer == exercise):
        if number in places:
            own = places[number]
            end = min((place for place in taken if place > own), default=len(cells))
            following = [] if number + 1 < len(stub) and number + 1 not in places else range(own + 1, end)
            spare = [own, *following]
            if all(_words(cells[place]) in ((), _words(stub[number])) for place in spare):  # above it, perhaps
                spare = [place for place in _gap(number, places, len(cells)) if place < own]
        else:
            spare = _share_of_gap(number, stub, cells, places)
        chosen += [place for place in spare if _words(cells[place]) and not NO_ANSWER.search(cells[place].source)]
        if not chosen and number - 1 in places and stub[number - 1].kind == "markdown":  # typed into the question
            asked = {line.strip() for line in stub[number - 1].source.split("\n")}
            lines = [line for line in cells[places[number - 1]].source.split("\n") if line.strip() not in asked]
            if added := PLACEHOLDER.sub("", "\n".join(lines)).strip():
                yield NotebookCell("markdown", added)
    yield from (cells[place] for place in dict.fromkeys(chosen))


def _share_of_gap(number: int, stub: Cells, cells: Cells, places: dict[int, int]) -> list[int]:
    """Several of the stub's cells in a row may be unmatched. Then each gets its own, if the gap lets us tell."""
    gap = _gap(number, places, len(cells))
    first = max((other for other in places if other < number), default=-1) + 1
    rivals = range(first, min((other for other in places if other > number), default=len(stub)))
    if len(rivals) == 1:
        return gap
    if [cells[place].kind for place in gap] == [stub[rival].kind for rival in rivals]:
        return [gap[number - first]]
    return [place for place in gap if cells[place].kind == stub[number].kind] or gap


def _words(cell: NotebookCell) -> tuple[str, ...]:
    """What a cell says, whatever its spacing, and without the words that only hold an answer's place."""
    return _words_in(cell.source[:MAX_TEXT])


@lru_cache(maxsize=256)  # most cells are the lesson's own
def _words_in(text: str) -> tuple[str, ...]:
    lines = [line.strip() for line in text.split("\n")]
    return tuple(re.findall(r"\w+|[^\w\s]{1,3}", PLACEHOLDER.sub("", "\n".join(lines))))


def _answer(exercise: str, cells: Cells, files: Files) -> WrittenAnswer:
    notes = [TOO_LONG] if cells[MAX_ANSWER_CELLS:] else []
    cells = cells[:MAX_ANSWER_CELLS]
    is_code = bool(cells) and all(cell.kind == "code" for cell in cells)
    texts = [cell.source if is_code or cell.kind != "code" else f"````python\n{cell.source}\n````" for cell in cells]
    text = INLINE_IMAGE.sub("attachment:image", "\n\n".join(texts))
    output = [_printed(output) for cell in cells for output in cell.outputs] + notes
    images, room = [], MAX_IMAGE_BYTES
    for image in dict.fromkeys(image for cell in cells for image in _images(cell, files)):
        media = next((media for media, starts in IMAGE_TYPES.items() if image.startswith(starts)), "")
        if media and len(image) <= room:
            images.append((media, image))
            room -= len(image)
        else:
            output.append("[An image is too large, or of a kind that is not shown. See the submitted file.]\n")
    shown = printable("".join(output), MAX_TEXT)
    return WrittenAnswer(exercise, printable(text, MAX_TEXT), is_code, shown, tuple(images))


def _printed(output: dict[str, object]) -> str:
    with suppress(TypeError, AttributeError):
        if output.get("output_type") == "error":
            return f"{output.get('ename')}: {output.get('evalue')}\n"
        data = output.get("data")
        if not isinstance(data, dict):
            return joined(output.get("text", ""))  # type: ignore[arg-type]
        if not any(media.startswith("image/") for media in data):
            return joined(data.get("text/plain", "")) + "\n"
    return ""


def _images(cell: NotebookCell, files: Files) -> Iterator[bytes]:
    """Plots, pasted images, and images in the submission that the text shows."""
    bundles = [output.get("data") for output in cell.outputs] + list(cell.attachments.values())
    encoded = INLINE_IMAGE.findall(cell.source)
    for bundle in bundles:
        kinds = sorted(media for media in bundle if media.startswith("image/")) if isinstance(bundle, dict) else []
        encoded += [bundle[kinds[0]]] if bundle and kinds else []
    for text in encoded:
        try:
            image = joined(text).lstrip()
            yield image.encode() if image.startswith("<") else base64.b64decode(image)
        except (ValueError, TypeError):
            yield b""
    shown = {PurePosixPath(unquote(path)).name for path in SHOWN_IMAGE.findall(cell.source)}
    yield from (data for name, data in files if PurePosixPath(name).name in shown and cell.kind == "markdown")
