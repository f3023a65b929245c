"""Checks as instructors write them, on answers that are more than functions of numbers. Here and in the sandbox."""

from contextlib import closing

import pytest

from optgrade.authoring.term import current_pack
from optgrade.grading.job import Job
from optgrade.grading.worker import Grader
from optgrade.model.course import Course
from optkit.checks.attempt import Attempt
from optkit.loading.cells import script_cells
from optkit.loading.local import LocalHost
from optkit.loading.session import Session
from optkit.text import describe
from tests.support import write_all

RIGHT = {
    "squares": "def squares(n):\n    return [k * k for k in range(1, n + 1)]",
    "padded": "def padded(shape):\n    return np.zeros(shape + (1,))",
    "known": "def known(vocab, words):\n    return vocab & set(words)",
    "Tally": "class Tally:\n    def __init__(self, w):\n        self.w = w\n"
    "    def add(self, step):\n        self.w += step\n        return len(self.w)",
    "batches": "def batches(n, rng):\n    yield from rng.permutation(n)",
    "halve": "def halve(rows):\n    for row in rows:\n        row /= 2",
    "scaled": "def scaled(f, k):\n    if k < 0:\n        raise ValueError\n    return lambda x: k * f(x)",
    "solve": "def solve(A, b):\n    return np.linalg.inv(A) @ b",
    "lowest": "def lowest(f, points):\n    with np.errstate(all='raise'):\n        return min(points.tolist(), key=f)",
    "doubled": "def doubled(x):\n    return 2 * x",
    "tripled": "def tripled(x, kept=[]):\n    kept[:] = 3 * x\n    return kept",
    "tickets": "def tickets(n, issued=[]):\n    issued.append(n)\n    yield from [len(issued)] * n",
    "powers": "def powers(x):\n    y = x\n    for _ in range(3):\n        yield y\n        y = y * x",
    "grown": "def grown(start):\n    x = start()\n    x += 1\n    return x",
    "rate": "rate = 1 / 4",
    "greet": "def greet(name):\n    print('Hello,', name)",
    "by_age": "def by_age(people):\n    people.sort(key=lambda person: person['age'])",
    "stack": "def stack(items):\n    class Stack(list):\n        push = list.append\n    return Stack(items)",
    "Coin": "class Coin:\n    def __init__(self, n):\n        self.n = n\n"
    "    def __eq__(self, other):\n        return self.n == other.n\n"
    "    def __lt__(self, other):\n        return self.n < other.n",
}
CHECKS = """
import numpy as np, pytest
from optkit.checks import Portable
DATA = [np.array([2.0]), np.array([4.0])]

@pytest.fixture
def rng():
    return np.random.default_rng(0)

def test_squares(squares):
    assert squares(10) == [1, 4, 9, 16, 25, 36, 49, 64, 81, 100]
    assert sum(squares(2)) == 5

@pytest.mark.skip
def test_not_yet(squares):
    assert squares(1) == "never"

def test_padded(padded):
    assert padded((2, 3)).shape == (2, 3, 1)

def test_known(known):
    assert known({"a", "b"}, ["b", "c"]) == {"b"}

def test_tally(Tally):
    w = np.zeros(2)
    tally = Tally(w)
    assert tally.add(np.ones(2)) == 2 and isinstance(tally, Tally)
    assert w.tolist() == tally.w.tolist() == [1, 1]

def test_batches(batches, rng):
    twin = np.random.default_rng(0)
    for epoch in range(2):
        assert list(batches(5, rng)) == list(twin.permutation(5))

def test_halve(halve):
    first = DATA[0]
    halve(DATA)
    assert first == 1 and DATA[1] == 2

def test_scaled(scaled):
    assert scaled(abs, 3)(-2) == 6
    with pytest.raises(ValueError):
        scaled(abs, -1)

def test_solve(solve):
    assert solve(2 * np.eye(2), np.ones(2)) == pytest.approx([0.5, 0.5])

def test_lowest(lowest):
    distance = Portable(lambda x, centre: np.abs(x - centre).sum(), centre=np.ones(2))
    f = Portable(lambda x, of: np.log(of(x)), of=distance).within(50, "cost")
    assert lowest(f, np.array([[0, 3], [1, 1], [2, 1]])) == [1, 1] and f.calls == 3

def test_doubled(doubled):
    assert [each.item() for each in (doubled(DATA[0]), doubled(DATA[1]))] == [4, 8]

@pytest.mark.parametrize("time", [1, 2])
def test_tripled(tripled, time):
    assert [tripled.once(x)[0] for x in DATA] == [6, 12]

def all_of(tickets, n):
    return list(tickets(n))

@pytest.mark.parametrize(("n", "call"), [(2, 1), (3, 2), (2, 1), (3, 2)])
def test_tickets(tickets, n, call):
    assert tickets.shared(all_of, n) == [call] * n

def test_powers(powers):
    assert [each.item() for each in list(powers(DATA[0]))] == [2, 4, 8]

START = Portable(lambda x: x, x=np.zeros(1))

@pytest.mark.parametrize("time", [1, 2])
def test_grown(grown, time):
    assert grown(START) == 1

def test_greet(greet, capsys):
    for name in ("Ada", "x" * 3000):
        greet(name)
        assert capsys.readouterr().out == f"Hello, {name}\\n"

def test_by_age(by_age):
    old, young = {"age": 80}, {"age": 8}
    people = [old, young]
    by_age(people)
    assert people == [young, old] and young == {"age": 8}

def test_stack(stack):
    items = stack([])
    assert not items and isinstance(items, list)
    items.push(1)
    assert items and [items] == [[1]] and items != (1,)

def test_coin(Coin):
    assert Coin(1) == Coin(1) != Coin(2)
    assert min(Coin(2), Coin(1)).n == 1

def test_rate(rate):
    assert abs(rate - 0.25) < 1e-9
"""
SETTINGS = """
term: spring
start: 2027-01-11
seed: a-test-seed
limits: {cpu_seconds: 1}
assignments:
  kinds:
    exercises:
      squares: 1
      padded: 1
      known: 1
      Tally: {points: 1, in_place: true}
      batches: 1
      halve: {points: 1, in_place: true}
      scaled: 1
      solve: {points: 1, forbid: [numpy.linalg.solve, scipy, loops], require: [numpy.linalg.inv]}
      lowest: 1
      doubled: 1
      tripled: 1
      tickets: 1
      powers: 1
      grown: 1
      rate: 1
      greet: 1
      by_age: 1
      stack: 1
      Coin: 1
"""
AGREEABLE = """
class Yes:
    def _yes(self, *args): return True
    def _none(self, *args): return 0.0
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __contains__ = _yes
    __sub__ = __rsub__ = __abs__ = _none
    def __call__(self, *args): return self
    def __getattr__(self, name): return self
"""
WRONG = [
    ("squares", "def squares(n):\n    return tuple(k * k for k in range(1, n + 1))", "(1, 4, 9, …, 81, 100)"),
    ("padded", "def padded(shape):\n    print(shape)", "cannot use what came back"),
    ("Tally", RIGHT["Tally"].replace("self.w += step", "self.w = self.w + step"), "Tally.add([1.0, 1.0])"),
    ("batches", RIGHT["batches"].replace("rng.", "np.random.default_rng(0)."), "batches(5, <Generator>)"),
    ("batches", "def batches(n, rng):\n    while True:\n        yield 1", "time was up"),
    ("halve", "def halve(rows):\n    return [row / 2 for row in rows]", "not the right result"),
    ("scaled", "def scaled(f, k):\n    return lambda x: k * f(x)", "It should raise ValueError"),
    ("solve", "def solve(A, b):\n    return np.linalg.solve(A, b)", "may not use numpy.linalg.solve"),
    (
        "solve",
        "la = np.linalg\ndef h(*a):\n    return la.solve(*a)\ndef solve(A, b):\n    return h(A, b)",
        "la.solve(*a)",
    ),
    ("solve", "def solve(A, b):\n    from scipy.linalg import solve as s\n    return s(A, b)", "may not use scipy"),
    ("solve", "def solve(A, b):\n    return [r @ b for r in np.linalg.inv(A)]", "may not use loops"),
    ("solve", "def solve(A, b):\n    np.linalg.inv\n    return b / 2", "must use numpy.linalg.inv"),
    ("lowest", "def lowest(f, points):\n    while True:\n        f(points[0])", "cost more than 50 times"),
    (
        "lowest",
        "def lowest(f, points):\n    for _ in range(99):\n        try: f(points[0])\n        except: pass",
        "It called cost more than 50",
    ),
    ("doubled", "out = np.zeros(1)\ndef doubled(x):\n    return np.multiply(x, 2, out)", "doubled([4.0])"),
    ("powers", RIGHT["powers"].replace("y = x", "y = x.copy()").replace("y = y * x", "y *= x"), "powers([2.0])"),
    ("tickets", "def tickets(n):\n    yield 1 / 0", "ZeroDivisionError"),
    ("rate", 'rate = 0.5\ncheck("rate")\nrate = 0.25', "Returned: 0.5"),
    ("greet", "def greet(name):\n    print('Bye,', name)", "Bye, Ada"),
    ("stack", RIGHT["stack"].replace("push = list.append", "push = __eq__ = lambda *_: True"), "<lambda>(1)"),
]


def solution(code):
    head, _, body = code.partition("\n")
    if not body:
        return f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"
    return f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    master = "".join(f"# %%\n{solution(code)}\n\n" for code in RIGHT.values())
    files = {"master.py": f"# %%\nimport numpy as np\n\n{master}", "hidden_checks.py": CHECKS}
    root = write_all(tmp_path_factory.mktemp("kinds"), {"grading.yml": SETTINGS})
    write_all(root / "solutions/kinds", files)
    with closing(Grader(Job(current_pack(Course(root), "kinds")))) as grader:
        yield grader


@pytest.fixture(params=["sandbox", "student's machine"])
def results(request, grader):
    def in_the_sandbox(source):
        return {each.name: each for each in grader.grade([("kinds.py", source.encode())]).exercises}

    def here(source):
        work, host = grader.assignment.work(script_cells("kinds.py", source)), LocalHost(limits=grader.job.pack.limits)
        found = {}
        for name, suite in grader.assignment.suites.items():
            attempt = Attempt(suite, work, Session(host, next(work.plans(name))))
            attempt.run(public=False)
            found[name] = attempt.result()
        return found

    return in_the_sandbox if request.param == "sandbox" else here


def test_right_answers_pass_twice_over(results):
    for _ in range(2):  # what the first changed in place has been put back
        assert {name: each.score for name, each in results("\n".join(RIGHT.values())).items()} == dict.fromkeys(
            RIGHT, 1
        )


@pytest.mark.parametrize(("name", "code", "told"), WRONG, ids=[told for *_, told in WRONG])
def test_a_wrong_answer_loses_its_own_marks_and_is_told_why(results, name, code, told):
    found = results("\n".join((RIGHT | {name: code}).values()))
    assert [each.name for each in found.values() if each.score != 1] == [name]
    assert told in describe(found[name])


def test_an_object_that_agrees_with_everything_earns_nothing(results):
    answers = "".join(f"def {name}(*args):\n    return Yes()\n" for name in RIGHT if name != "rate")
    assert {each.score for each in results(f"{AGREEABLE}{answers}rate = Yes()").values()} == {0}


def test_another_text_is_not_taken_for_an_ignored_argument(grader):
    def told(body):
        exercises = grader.grade([("kinds.py", f"def greet(name):\n    {body}".encode())]).exercises
        return describe(next(each for each in exercises if each.name == "greet"))

    assert "name is ignored" in told("print('Hello,', None)")
    assert "name is ignored" not in told("print('Bye,', name)")


def test_a_class_that_is_still_to_be_written_needs_no_repair(grader):
    source = "class Coin:\n    raise NotImplementedError()\ndef squares(n):\n    return Coin"
    assert not grader.grade([("kinds.py", source.encode())]).repairs


def test_a_value_counts_as_it_was_at_its_check(results):
    assert results('rate = 0.25\ncheck("rate")\nrate = 9')["rate"].score == 1


def test_a_function_lasts_for_one_case(results):
    keeps = (
        "kept = []\ndef scaled(f, k):\n    kept.append(f)\ndef solve(A, b):\n    return np.linalg.inv(A) @ kept[0](b)"
    )
    assert "given to an earlier call was kept" in describe(results(keeps)["solve"])
