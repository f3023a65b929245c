import socket
import threading
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from msgspec import msgpack
from msgspec.msgpack import Ext

from optgrade.sandbox import wire
from optgrade.sandbox.wire import Channel, Garbled
from optkit.values import Opaque, plain, show
from optkit.values.functions import Portable

ARRAYS = arrays.arrays(
    st.sampled_from(["f8", "f4", "i8", "i1", "u2", "?", "c16"]), arrays.array_shapes(min_dims=0, min_side=0)
)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | ARRAYS, st.lists, max_leaves=12
)


def same(a, b):
    if isinstance(a, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, np.ndarray | np.generic | float):
        return type(a) is type(b) and np.shape(a) == np.shape(b) and np.array_equal(a, b, equal_nan=True)
    return a.kind == b.kind if isinstance(a, Opaque) else a == b


@contextmanager
def connected(**functions):
    ours, theirs = socket.socketpair()
    guest = Channel(theirs.fileno(), trusting=True)
    guest.functions.update(functions)

    def serve():
        with suppress(Garbled):
            guest.serve()

    (thread := threading.Thread(target=serve)).start()
    with ours:
        yield Channel(ours.fileno(), trusting=False)
    thread.join()
    theirs.close()


def received(raw):
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            theirs.sendall(wire.LENGTH.pack(len(raw)) + raw)
        return Channel(ours.fileno(), trusting=False).serve()


@given(DATA)
def test_plain_data_arrives_as_it_was_sent(value):
    channel = Channel(-1, trusting=False)
    assert same(plain(value), channel.decode(channel.encode(plain(value))))


@given(
    st.binary(max_size=60)
    | st.builds(lambda *ext: msgpack.encode([1, Ext(*ext)]), st.integers(0, 7), st.binary(max_size=30))
)
def test_any_bytes_are_plain_data_or_garbled(raw):
    try:
        value = plain(received(raw))
    except Garbled:
        return
    assert value is None or isinstance(value, int | float | str | list | np.ndarray | np.generic | Opaque)
    assert len(show(value)) < 10_000


def test_deep_nesting_is_refused():
    with pytest.raises(Garbled):
        received(b"\x92\x01" + b"\x91" * 100_000 + b"\x00")


def test_code_is_not_accepted_from_the_sandbox():
    raw = Channel(-1, trusting=True).encode([1, Portable(lambda: 1)])
    assert isinstance(received(raw), Opaque)


def test_functions_cross_both_ways_and_raise_across():
    def theirs(apply, f):
        with pytest.raises(ZeroDivisionError):
            apply(f, 0.0)
        return apply(lambda x: 10 * f(x), 4.0)

    with connected(theirs=theirs) as channel:
        assert channel.invoke("theirs", [lambda g, x: g(x) + 1, lambda x: 1 / x], {}) == 3.5


def test_a_handle_is_good_for_one_call():
    kept = []
    with connected(keep=kept.append, use=lambda: kept[0]()) as channel:
        channel.invoke("keep", [lambda: "secret"], {})
        channel.functions.clear()
        with pytest.raises(RuntimeError, match="earlier call"):
            channel.invoke("use", [], {})


def test_an_always_equal_number_loses_its_behaviour():
    class Agreeable(float):
        def __eq__(self, other):
            return True

    assert plain([Agreeable(1)])[0] != 2
