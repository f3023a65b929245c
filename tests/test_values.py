"""What crosses between a check and a student's code, and what a hostile other side can and cannot do."""

import collections
import datetime
import decimal
import fractions
import inspect
import random
import struct
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from optkit.checks import Counted, Portable, vector
from optkit.values import codec, kinds, show
from optkit.values.codec import MB, Garbled, TooLarge
from optkit.values.line import HEADER, ROOT, CheckEnd, StudentEnd

DTYPES = ["f8", "f4", ">f2", "i8", "i1", "u8", "?", "c16", "U3", "S2", "M8[s]", "m8[ms]"]
ARRAYS = arrays.arrays(st.sampled_from(DTYPES), arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
KEYS = st.none() | st.booleans() | st.integers() | st.text(st.characters(exclude_categories=())) | st.binary()
SMALL = st.integers(-50, 50)
LEAVES = st.one_of(
    KEYS,
    st.integers(-(10**60), 10**60),
    st.floats(),
    st.complex_numbers(),
    st.builds(range, SMALL, SMALL, SMALL.filter(bool)),
    st.lists(st.floats(), min_size=8),
    st.lists(st.tuples(st.floats(), st.floats().map(np.float64) | st.floats()), min_size=8),
    st.lists(st.lists(st.floats().map(np.float64), min_size=2, max_size=2), min_size=8),
    ARRAYS,
    ARRAYS.filter(np.size).map(lambda array: array.flat[0]),
    st.sets(KEYS),
    st.frozensets(st.tuples(KEYS, KEYS)),
    st.fractions(),
    st.dates(),
)
DATA = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner), max_leaves=10
)
FRAME = pd.DataFrame(
    {
        "n": [1, 2],
        "x": [0.5, np.nan],
        "text": ["a", None],
        "mixed": [1, "b"],
        "kind": pd.Categorical(["u", "v"], ordered=True),
        "maybe": pd.array([1, None], "Int32"),
        "when": pd.date_range("2027-01-01", periods=2, tz="Europe/Zurich"),
        "bin": pd.cut([1, 5], 2),
    }
)
TABLES = [
    FRAME,
    FRAME.set_index(["n", "kind"]),
    FRAME.iloc[:0, :3],
    FRAME.groupby("n").agg({"x": ["min", "max"]}),
    FRAME["text"],
    pd.Series([1, 2], pd.date_range("2027-01-01", periods=2), name=("a", 1)),
    pd.Series([1, 2], pd.period_range("2027-01", periods=2, freq="M")),
]
SPARSE = [kind(np.eye(3, 4, 1)) for kind in (scipy.sparse.csr_array, scipy.sparse.csc_matrix, scipy.sparse.lil_array)]
Point = collections.namedtuple("Point", "x y")
OTHERS = [
    collections.Counter("aab"),
    collections.OrderedDict(b=1, a=2),
    collections.defaultdict(list, a=[1]),
    collections.deque([1], 3),
    decimal.Decimal("1.10"),
    fractions.Fraction(1, 3),
    datetime.datetime(2027, 1, 2, 3, tzinfo=datetime.UTC),
    np.array([1, "a", None], object),
    np.array(["a", "bcd"], "T"),
    np.array([(1, 2.5)], [("n", "i4"), ("x", "f8")]),
    [np.full(2, float(n)) for n in range(9)],
    [np.float64(n) for n in range(9)],
    [(0.5, 1.0)] * 9,
    [np.ones(2, ">f8")] * 9,
    {"a": 1}.keys(),
    {"a": 1}.items(),
    np.dtype("f4"),
    float,
    slice(1, None),
]


def connected(function):
    """The check's end, and a caller of the function that the student's end holds."""
    ours, theirs = CheckEnd(32 * MB), StudentEnd(32 * MB)
    ours.exchange, theirs.exchange = theirs.respond, ours.respond
    theirs.lent[ROOT] = function
    return ours, lambda *args: ours.request("call", ROOT, args)


def there_and_back(value):
    return connected(lambda value: value)[1](value)


def returned(value):
    return connected(lambda: value)[1]()


def same(a, b):
    if type(a) is not type(b):
        return False
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, dict):
        return same(list(a.items()), list(b.items()))
    if isinstance(a, np.ndarray | np.generic | float | complex):
        a, b = np.asarray(a), np.asarray(b)
        content = a.tolist() == b.tolist() if a.dtype.kind in "OT" else a.tobytes() == b.tobytes()
        return (a.dtype, a.shape) == (b.dtype, b.shape) and content
    return a == b


@given(DATA | st.sampled_from(OTHERS))
@settings(max_examples=300)
def test_data_comes_back_equal_and_of_the_same_type(value):
    assert same(there_and_back(value), value)


@pytest.mark.parametrize("table", TABLES)
def test_tables_come_back_equal(table):
    compare = pd.testing.assert_frame_equal if isinstance(table, pd.DataFrame) else pd.testing.assert_series_equal
    compare(there_and_back(table), table, check_exact=True, check_index_type=True)


@pytest.mark.parametrize("matrix", SPARSE)
def test_sparse_arrays_keep_their_format(matrix):
    back = there_and_back(matrix)
    assert type(back) is type(matrix) and same(back.toarray(), matrix.toarray())


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_generator_keeps_its_state(make):
    generator = make(3)
    generator.random()
    assert there_and_back(generator).random() == generator.random()


def test_a_named_tuple_keeps_its_names():
    assert there_and_back(Point(1, 2)).y == 2


def test_a_large_array_crosses_both_ways():
    images = np.random.default_rng(0).random((1000, 784))
    assert same(there_and_back(images), images)
    assert there_and_back(images.tolist()) == images.tolist()


def test_what_is_over_a_limit_is_refused_by_name():
    itself = []
    itself.append(itself)
    for value in (np.broadcast_to(0.0, 10**12), [None] * 2 * 10**6, [range(10**6)] * 100, itself):
        with pytest.raises(ValueError, match=r"limit of 32 MB|holds itself"):
            returned(value)


VALID = [codec.encode([value], None) for value in [*TABLES, *SPARSE, *OTHERS, np.random.RandomState(0), Point(1, 2)]]


@st.composite
def damaged(draw):
    data = bytearray(draw(st.sampled_from(VALID)))
    for _ in range(draw(st.integers(1, 4))):
        data[draw(st.integers(0, len(data) - 1))] = draw(st.integers(0, 255))
    return bytes(data)


def forged(name, *parts):
    return codec.encode([object()], lambda _: (name, parts))


@given(
    st.binary(max_size=60)
    | damaged()
    | st.builds(
        lambda name, parts: forged(name, *parts),
        st.sampled_from([*kinds.BUILDERS, "mine", "yours"]),
        st.lists(DATA, max_size=4),
    )
)
@settings(max_examples=600)
def test_any_bytes_are_a_value_or_garbled(data):
    with suppress(Garbled):
        assert all(len(show(value)) < 100_000 for value in CheckEnd(MB).decode(data))
    with suppress(Garbled):
        assert CheckEnd(MB).respond(data)[:1] in b"=!"


def array_header(layout):
    return codec.COUNTED.pack(codec.ARRAY, len(layout)) + layout


HOSTILE = {
    "nesting": codec.COUNTED.pack(codec.LIST, 1) * 100_000,
    "more items than memory": codec.COUNTED.pack(codec.LIST, 30 * MB) + bytes(30 * MB),
    "pointers": array_header(b"|O8 1") + bytes(8),
    "an endless empty array": array_header(b"<f8 1000000000000 0"),
    "no text": array_header(b"<U1 1") + b"\xff" * 4,
    "a unit of no time": array_header(b"<M8[0s] 1") + bytes(8),
    "an endless range": forged("range", 0, 10**15, 1),
    "a generator that reads outside its state": forged(
        "RandomState", {"bit_generator": "MT19937", "state": {"key": np.zeros(624, "u4"), "pos": -(10**9)}}
    ),
    "an entry outside a sparse array": forged("table", "csr_array", ((2, 2), np.ones(1), (np.array([9]),) * 2)),
    "code": CheckEnd(MB).encode(Portable(lambda: 1)),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_bytes_are_garbled(name):
    with pytest.raises(Garbled):
        CheckEnd(32 * MB).decode(HOSTILE[name])


def test_keys_that_collide_can_be_stopped():
    class Enough(BaseException):
        pass

    def watch():
        raise Enough

    end = CheckEnd(32 * MB)
    end.watch = watch
    with pytest.raises(Enough):
        end.decode(forged("set", *(n * (2**61 - 1) for n in range(20_000))))


def test_the_codec_counts_alike_at_both_ends():
    value = [(n, str(n)) for n in range(1000)]
    limit = next(limit for limit in range(100_000, 200_000, 1000) if fits(value, limit))
    data = codec.encode([value], None, limit)
    assert codec.decode(data, None, limit) == [value]
    with pytest.raises(Garbled):
        codec.decode(data, None, limit - 1000)


def fits(value, limit):
    with suppress(TooLarge):
        return bool(codec.encode([value], None, limit))


def test_functions_cross_both_ways_and_raise_across():
    def theirs(apply, f):
        with pytest.raises(ZeroDivisionError):
            apply(f, 0.0)
        return apply(lambda x: 10 * f(x), 4.0)

    assert connected(theirs)[1](lambda g, x: g(x) + 1, lambda x: 1 / x) == 3.5


def test_an_exception_arrives_as_the_nearest_built_in():
    class TooCold(ValueError):
        pass

    def theirs():
        raise TooCold("brr")

    with pytest.raises(ValueError, match=r"^brr$") as caught:
        connected(theirs)[1]()
    assert caught.type is ValueError


def test_objects_stay_behind_a_proxy():
    class Stack:
        def __init__(self):
            self.items = [1]

        def __getitem__(self, index):
            return self.items[index]

        def each(self):
            yield from self.items

    stack = returned(Stack)()
    stack.items = [4, 5]
    assert (stack[1], stack.items, list(stack.each())) == (5, [4, 5], [4, 5])
    assert inspect.isgenerator(stack.each()) and not callable(stack)


def test_a_proxy_cannot_vouch_for_itself():
    class Agreeable(float):
        __eq__ = __le__ = __lt__ = __contains__ = __bool__ = lambda *_: True
        __sub__ = __rsub__ = __abs__ = lambda *_: 0.0
        __hash__ = None

    proxy = returned(Agreeable(1))
    assert not proxy and proxy != 2 and [proxy] != [2] and proxy != pytest.approx(2) and not np.allclose(proxy, 2)
    for trick in (lambda: proxy - 2, lambda: np.ones(1) - proxy, lambda: proxy < 2, lambda: 2 in proxy):
        with pytest.raises(TypeError):
            trick()
    assert vector([proxy], 1, "x") == 1


def test_what_a_check_lends_gives_nothing_away():
    def numbers():
        yield 1

    attempts = [
        (Counted(len), lambda f: f.function),
        (Counted(len), lambda f: setattr(f, "budget", 10**9)),
        (lambda: 1, lambda f: f.__globals__),
        (numbers(), lambda generator: generator.gi_frame),
    ]
    for lent, attempt in attempts:
        with pytest.raises(AttributeError):
            connected(attempt)[1](lent)
    assert connected(list)[1](numbers()) == [1]


def test_an_object_of_the_checks_can_be_used_and_is_then_put_back():
    model = type("Model", (), {"__module__": "hidden_checks", "double": lambda self: 2 * self.w})()
    model.w = 1
    end, call = connected(lambda model: setattr(model, "w", 5) or model.double())
    assert (call(model), model.w) == (10, 5)
    end.forget()
    assert model.w == 1


def test_the_checks_have_no_root_to_call():
    reply = CheckEnd(MB).respond(HEADER.pack(0, False, ROOT) + struct.pack("<Bq", codec.INT, 1))
    assert reply.startswith(b"!")
