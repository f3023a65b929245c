"""The rubric's arithmetic and its parser, the grouping of answers, and what students' text can become."""

import json

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from optgrade.errors import UserError
from optgrade.model.config import parse_config
from optgrade.model.rubric import Item, Rubric
from optgrade.pages import markup
from optgrade.services.desk.groups import ALIKE, _word_pairs, differences, group_texts

POINTS = st.integers(-800, 800).map(lambda hundredths: hundredths / 100)
PIECES = ["$", "$$", "\\href{javascript:x}", "\\text{", "}", "{", "<b>", "&lt;", '"', "[a](b)", "![a](b)", "\n\n", "`"]
PIECES += [
    "\\style{",
    "\\frac",
    "\\begin{align}",
    "\\end{align}",
    "\\(",
    "\\)",
    "<http://a.b>",
    "^",
    "\\color{",
    "x",
    "\r",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def rubric_in(written):
    exercises = {"why": {"points": 5, "manual": True, "rubric": written}}
    settings = {"term": "t", "start": "2027-01-11", "seed": "s", "assignments": {"a": {"exercises": exercises}}}
    return parse_config(json.dumps(settings)).assignments["a"].rubrics["why"]


@given(st.lists(POINTS, max_size=6), st.booleans(), st.sets(st.integers(0, 7)), st.integers(0, 20))
def test_a_score_is_the_sum_of_its_items_kept_within_the_points(points, from_full, chosen, out_of):
    rubric = Rubric(tuple(Item(str(n), "", each) for n, each in enumerate(points)), from_full)
    hundredths = 100 * out_of * from_full + sum(round(100 * each) for n, each in enumerate(points) if n in chosen)
    assert rubric.score([str(n) for n in chosen], out_of) == sorted([0, hundredths / 100, out_of])[1]


@given(
    st.lists(POINTS, min_size=1, max_size=4), st.sampled_from(["-", "−", "– "]), st.sampled_from(".,"), st.booleans()
)
def test_a_rubric_reads_alike_however_it_is_typed(points, minus, point, as_list):
    typed = {f"Item {n}": f"{each:+g}".replace("-", minus).replace(".", point) for n, each in enumerate(points)}
    rubric = rubric_in([{text: each} for text, each in typed.items()] if as_list else typed)
    assert [(item.text, item.points) for item in rubric.items] == list(zip(typed, points, strict=True))
    assert rubric.from_full == (max(points) <= 0 and min(points) < 0)


@pytest.mark.parametrize("written", ["Clear", ["Clear"], {"Clear": "much"}, {"Clear": ""}, [{"A": 1}, {"A": 2}]])
def test_a_rubric_that_is_not_clear_is_refused_with_its_place(written):
    with pytest.raises(UserError, match=r"assignments\.a\.exercises\.why\.rubric"):
        rubric_in(written)


@given(st.lists(st.lists(st.sampled_from("abc-"), max_size=14).map(" ".join), max_size=25))
def test_grouping_finds_what_comparing_every_pair_would(texts):
    expected = []
    for number, text in enumerate(texts):
        own = _word_pairs(text)
        firsts = [(_word_pairs(texts[int(group[0])]), group) for group in expected]
        fitting = [group for first, group in firsts if len(own & first) >= ALIKE * len(own | first)]
        fitting[0].append(str(number)) if fitting else expected.append([str(number)])
    assert group_texts({str(number): text for number, text in enumerate(texts)}) == expected


@pytest.mark.parametrize("other", ["It is not w - g here.", "It is w + g here.", "It is w - g.", "It is w - g"])
def test_a_word_or_sign_that_differs_is_pointed_out(other):
    assert any(differs for _, differs in differences(other, "It is w - g here."))
    assert not any(differs for _, differs in differences(other.upper(), other))


@given(TEXTS)
def test_markdown_gives_only_tags_and_attributes_that_do_nothing(text):
    harmless = {"p", "code", "pre", "span", "br", "em", "strong", *markup.MATH_TAGS}
    for tag in BeautifulSoup(markup.markdown(text), "html.parser").find_all():
        assert tag.name in harmless
        assert tag.attrs.keys() <= ({"class"} if tag.name == "span" else markup.MATH_ATTRIBUTES)


@given(st.text("ab<&\"'#\n\\ 1("))
def test_coloured_code_keeps_every_line_as_it_is(code):
    shown = [BeautifulSoup(f"<pre>{line}</pre>", "html.parser").text for line in markup.code_lines(code)]
    assert shown == code.split("\n")


@pytest.mark.parametrize("text", ["$\\def\\a{\\a\\a}\\a$", "$" + "{" * 1400 + "$", "$\\frac$", "$\\left($"])
def test_a_formula_that_cannot_be_set_is_shown_as_typed(text):
    assert BeautifulSoup(markup.markdown(text), "html.parser").code.text == text.strip("$")
