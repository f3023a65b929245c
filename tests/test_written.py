"""An answer that is marked by hand is found, whatever the student did to its cell."""

import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from optgrade.grading.written import find_answers
from optgrade.notebooks import NotebookCell, as_ipynb, as_script

PNG = b"\x89PNG made up"
ENCODED = base64.b64encode(PNG).decode()
STUB = [
    NotebookCell("markdown", "Write the function f, which adds one.", "lab-0"),
    NotebookCell("code", "def f(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()", "lab-1"),
    NotebookCell("markdown", "Explain why the method converges.", "lab-2"),
    NotebookCell("markdown", "YOUR ANSWER HERE", "lab-3", {"answer": "why"}),
    NotebookCell("markdown", "Now plot the loss against the epoch.", "lab-4"),
    NotebookCell("code", "# YOUR CODE HERE", "lab-5", {"answer": "plot"}),
    NotebookCell("markdown", "YOUR ANSWER HERE", "lab-6", {"answer": "caption"}),
    NotebookCell("code", "check_saved_file()", "lab-7"),
]
ANSWERS = {"why": "It is convex.", "plot": "plt.plot(losses)", "caption": "The loss falls."}
SOLVED = [replace(cell, source=ANSWERS.get(cell.answer, cell.source)) for cell in STUB]
SOLVED[1] = replace(STUB[1], source="def f(x):\n    return x + 1")


def typed(text, kind="markdown"):
    return NotebookCell(kind, text)


def bare(cells):
    return [typed(cell.source, cell.kind) for cell in cells]


def texts(*files):
    return {answer.exercise: answer.text for answer in find_answers("lab", STUB, list(files))}


@pytest.mark.parametrize(
    "cells",
    [
        SOLVED,
        bare(SOLVED),
        [*SOLVED[:3], typed(ANSWERS["why"]), *SOLVED[4:]],
        [*SOLVED[:3], STUB[3], typed(ANSWERS["why"]), *SOLVED[4:]],
        bare([*SOLVED[:3], STUB[3], typed(ANSWERS["why"]), *SOLVED[4:]]),
        [*SOLVED[:3], typed(ANSWERS["why"]), STUB[3], *SOLVED[4:]],
        [*SOLVED[:3], STUB[3], SOLVED[3], *SOLVED[4:]],
        [*SOLVED[:2], typed(f"{STUB[2].source}\n\n{ANSWERS['why']}"), *SOLVED[4:]],
        [*SOLVED[:2], typed(f"{STUB[2].source}\n\n{ANSWERS['why']}"), STUB[3], *SOLVED[4:]],
        bare([*SOLVED[:2], typed("**Explain** why the method converges!"), *SOLVED[3:]]),
        bare([*SOLVED[:2], *SOLVED[3:]]),
        [SOLVED[3], *SOLVED[:3], *SOLVED[4:]],
    ],
    ids=[
        *("as given", "no metadata", "retyped", "below", "below, no metadata", "above", "copied", "in the question"),
        *("in the question, cell kept", "question edited", "question deleted", "moved"),
    ],
)
def test_the_answers_are_found(cells):
    assert texts(("Copy of lab.ipynb", as_ipynb(cells))) == ANSWERS


def test_a_script_s_answers_are_found_beside_an_untouched_notebook():
    assert texts(("lab.ipynb", as_ipynb(STUB)), ("lab.py", as_script(SOLVED).encode())) == ANSWERS


@pytest.mark.parametrize("cells", [STUB, bare(STUB), [*SOLVED[:3], SOLVED[4], SOLVED[7]]])
def test_a_blank_is_a_blank(cells):
    assert set(texts(("lab.ipynb", as_ipynb(cells))).values()) == {""}


def test_an_answer_in_several_cells_is_whole():
    cells = [*SOLVED[:4], typed("print(2)", "code"), typed("So it converges."), *SOLVED[4:]]
    assert (
        texts(("lab.ipynb", as_ipynb(cells)))["why"]
        == "It is convex.\n\n````python\nprint(2)\n````\n\nSo it converges."
    )


def test_plots_pasted_images_and_printed_text_are_kept():
    notebook = json.loads(as_ipynb(bare(SOLVED)))
    notebook["cells"][3]["attachments"] = {"a.png": {"image/png": ENCODED}}
    notebook["cells"][6]["source"] = "![mine](figures/my%20plot.png)"
    notebook["cells"][5]["outputs"] = [
        {"output_type": "stream", "text": ["0.3\n"]},
        {"output_type": "display_data", "data": {"image/png": ENCODED + "\n", "text/plain": "<Figure>"}},
        {"output_type": "display_data", "data": {"image/svg+xml": ["<svg>\n", "</svg>"]}},
        {"output_type": "display_data", "data": {"image/tiff": "AAAA"}},
    ]
    answers = find_answers("lab", STUB, [("lab.ipynb", json.dumps(notebook).encode()), ("figures/my plot.png", PNG)])
    png, svg = ("image/png", PNG), ("image/svg+xml", b"<svg>\n</svg>")
    assert [answer.images for answer in answers] == [(png,), (png, svg), (png,)]
    assert answers[1].is_code and answers[1].output.startswith("0.3\n[An image")


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["why", "code", "image/png", "text", "data"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["data", "text", "image/png", "nbgrader", "answer", "grade_id"]), inner, max_size=2
        )
    ),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.sampled_from(["outputs", "metadata", "attachments", "id", "source"]), JSON, st.booleans())
def test_a_damaged_cell_costs_no_other_answer(key, value, in_a_list):
    notebook = json.loads(as_ipynb(SOLVED))
    notebook["cells"][5][key] = [value] if in_a_list else value
    assert texts(("lab.ipynb", json.dumps(notebook).encode()))["why"] == ANSWERS["why"]
