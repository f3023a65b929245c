"""The staff's pages, in a real browser."""

import pytest

from tests.support import BIASED, RIGHT
from tests.term.staff import DOUBTFUL

NAMES = {"zoe": "Zoë Sørensen", "mitra": "میترا\u200cنیا", "ann": "Ann <b>Lee</b>"}


@pytest.fixture
def results(staff):
    roster = staff.roster("login,name,section\n" + "".join(f"{id},{name},A\n" for id, name in NAMES.items()))
    staff.grade("samples", *roster, zoe=BIASED, mitra=RIGHT, ann=DOUBTFUL)
    staff.grade("second", zoe=RIGHT)
    staff.decide("override", "samples", "zoe", 3, "--exercise", "variance")
    staff.decide("extend", "second", "--section", "A", "2027-05-01")
    staff.run("report")
    return staff.results


def test_the_report_shows_decisions_and_counts_them_in_its_means(results, page):
    page.goto((results / "samples/report.html").as_uri())
    assert "variance was set to 3 by Tam" in page.inner_text("#decisions")
    assert "variance mean 5.0" in page.inner_text(".rates")
    assert "Held (library)" in page.inner_text("#attention") and "held at 10" in page.inner_text("#students")
    assert page.locator("#students a bdi").all_inner_texts()[:2] == [f"{NAMES[id]} ({id})" for id in ("ann", "mitra")]


def test_a_student_is_not_told_why_their_mark_is_held(results, page):
    page.goto((results / "samples/feedback/ann.html").as_uri())
    assert "not final" in page.inner_text("body") and "grader lacks" not in page.content()


def test_a_search_ignores_accents_and_is_there_after_back(results, page):
    page.goto((results / "report.html").as_uri())
    page.fill("#search", "zoe sorensen")
    page.get_by_role("button", name="history").click()
    assert "second: Deadline for section A extended" in page.inner_text("#students")
    page.get_by_role("link", name="7", exact=True).click()
    assert page.inner_text(".total") == "7 of 10"
    page.go_back()
    assert (page.input_value("#search"), page.inner_text("#count")) == ("zoe sorensen", "1 of 1 shown")


def test_every_page_fits_a_phone_and_has_a_dark_mode(results, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    for name in ("report.html", "samples/report.html", "samples/feedback/zoe.html", "samples/code/zoe.html"):
        page.goto((results / name).as_uri())
        cut_off = page.locator("html, .scroll").evaluate_all("all => all.some(e => e.scrollWidth > e.clientWidth)")
        assert not cut_off, name
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"
