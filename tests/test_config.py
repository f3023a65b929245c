from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optgrade.dates import parse_date
from optgrade.errors import UserError
from optgrade.files import to_text
from optgrade.model.config import parse_config
from optgrade.model.course import Course
from tests.support import ROOT

CLEAN = (ROOT / "tests/small_course.yml").read_text() + (ROOT / "tests/third/entry.yml").read_text()


def changed(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("timezone: Europe/Zurich", "Timezone: europe/zurich"),
        ("percent_per_day: 10", "Percent-per-day: 10 %"),
        ("2027-03-12 23:59", "12 March 2027, 11:59 pm"),
        ("2027-03-12 23:59", "2027-03-12T22:59:00Z"),
        ("2027-03-12 23:59", "'2027/3/12 23:59'"),
        ("{points: 4}", "4,0"),
        ("[mean]", "mean"),
    ],
)
def test_other_spellings_mean_the_same(old, new):
    assert parse_config(changed(old, new)) == parse_config(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_other_encodings_tabs_and_line_ends_mean_the_same(encoding, tmp_path):
    text = changed("term: spring", "term: Frühling")
    (tmp_path / "grading.yml").write_bytes(text.replace("  ", "\t").replace("\n", "\r\n").encode(encoding))
    assert Course(tmp_path).config == parse_config(text)


@given(st.text("x = 1\n#é∇ρθ₀═梯✅", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_text_is_never_misread(text, encoding):
    assert to_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("grace_minutes", "grace_minute", r"late.grace_minute: unknown key. Did you mean grace_minutes\?"),
        ("seed: a-test-seed\n", "", "seed: is missing. Add"),
        ("Europe/Zurich", "Mars", "timezone: .* such as Europe/Zurich"),
        ("2027-03-12", "03/12/2027", "samples.due: .* more than one day"),
        ("2027-03-12", "March 12", "samples.due: .* more than one day"),
        ("23:59", "23:59 XYZ", "samples.due: .* known time zone"),
        ("points: 4", "points: -4", "mean.points: .* from 0 up"),
        ("max_percent: 50", "max_percent: 150", "max_percent: .* 0 to 100"),
        ("[mean]", "[mena]", r"builds_on: .* Did you mean mean\?"),
        ("{points: 4}", "{points: 4, builds_on: [variance]}", "in a circle"),
        ("term: spring", "term: spring\nterm: autumn", "line 2: .*duplicate"),
        ("term: spring", "format: 2\nterm: spring", "Upgrade optgrade"),
        ("term: spring", "term: " + "[" * 5000, "grading.yml"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_reported_with_its_key_and_remedy(old, new, message):
    with pytest.raises(UserError, match=message):
        parse_config(changed(old, new))


@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text(alphabet=" \n:-[]{},&*!?'\"#0a.é", max_size=6))
def test_any_slip_of_the_hand_parses_or_is_explained(position, length, typed):
    try:
        assert parse_config(CLEAN[:position] + typed + CLEAN[position + length :]).assignments
    except UserError as error:
        assert str(error).startswith("grading.yml")


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2090, 1, 1)),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d %B %Y %I:%M %p", "%d/%m/%Y %H:%M"]),
)
def test_a_date_is_read_rightly_or_not_at_all(moment, spelling):
    try:
        assert parse_date(moment.strftime(spelling), UTC) == moment.replace(second=0, microsecond=0, tzinfo=UTC)
    except ValueError:
        assert "/" in spelling and moment.month != moment.day <= 12


def test_a_day_without_a_time_means_its_end():
    assert parse_date("2027-03-12", UTC) == datetime(2027, 3, 12, 23, 59, 59, tzinfo=UTC)


def test_a_file_of_format_1_opens_whole():
    config = parse_config((ROOT / "tests/formats/grading-1.yml").read_text())
    assert (config.term, config.seed) == ("2027-spring", "example-seed-draw-your-own")
    assert (config.late.grace_minutes, config.limits.archive_depth) == (15, 3)
    duality = config.assignments["duality"]
    assert (duality.due, duality.data) == (datetime(2027, 2, 26, 23, 59, tzinfo=UTC), ("houses.csv",))
    assert (duality.points["soft_ball"], duality.exercises["soft_ball"].builds_on) == (25, ("enclosing_ball",))
