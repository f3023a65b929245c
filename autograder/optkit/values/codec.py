"""Values as bytes. The bytes may come from a student's code, so reading them builds data and runs nothing.

A value is a tag of one byte and its content. Numbers, text, arrays, tuples, lists and dicts are written directly,
and every other type as the name and the parts that `kinds` gives it.
"""

import math
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from optkit.values import kinds, packing
from optkit.values.display import Array

MB = 2**20
MAX_DEPTH = 100
ITEM_BYTES = 32  # what an item of a collection counts as, since it takes about that much memory
PACK_FROM = 8  # items; a longer list of floats, or of like rows of them, is written as one array
NONE, TRUE, FALSE, INT, LONG, FLOAT, FLOAT64, TEXT, BYTES, ARRAY, SCALAR, TUPLE, LIST, DICT, PARTS, PACKED = range(16)
COUNTED, AS_INT, AS_FLOAT = struct.Struct("<BI"), struct.Struct("<Bq"), struct.Struct("<Bd")
NUMBERS = {INT: AS_INT, FLOAT: AS_FLOAT, FLOAT64: AS_FLOAT}
CONSTANTS = {NONE: None, TRUE: True, FALSE: False}
CONSTANT_TAGS = {constant: bytes([tag]) for tag, constant in CONSTANTS.items()}
RAW_DTYPE = re.compile(r"[<>|][biufcSU]\d{1,8}|[<>][mM]8(\[([1-9]\d{0,3})?[A-Za-z]{1,2}\])?")

Lend = Callable[[Any], tuple[str, Sequence[Any]]]  # the name and parts that stand for a value which is not data
Borrow = Callable[[str, Iterator[Any]], Any]  # the reverse


class TooLarge(ValueError):
    """A value is over the limit of size or of nesting."""


class Garbled(BaseException):
    """The bytes are not what `encode` writes. Not an Exception, so that no check can swallow it."""


def encode(values: Iterable[Any], lend: Lend, limit: float = math.inf) -> bytes:
    writer = _Writer(lend, limit)
    for value in values:
        writer.write(value, 0)
    data = b"".join(writer.chunks)
    writer.spend(len(data) - writer.raw_bytes)
    return data


def decode(data: bytes, borrow: Borrow, limit: float = math.inf, watch: Callable[[], None] | None = None) -> list[Any]:
    """`watch` is called now and then, and may raise: keys whose hashes collide can make a set slow to build."""
    reader = _Reader(data, borrow, limit - len(data), watch)
    values: list[Any] = []
    try:
        while reader.position < len(data):
            reader.spend(ITEM_BYTES if values else 0)
            values.append(reader.read(0))
    except Exception as error:
        raise Garbled(repr(error)) from None
    return values


class _Writer:
    __slots__ = ("chunks", "lend", "limit", "raw_bytes", "size")

    def __init__(self, lend: Lend, limit: float) -> None:
        self.lend, self.limit = lend, limit
        self.chunks: list[bytes] = []
        self.size = self.raw_bytes = 0

    def spend(self, size: int) -> None:
        self.size += size
        if self.size > self.limit:
            raise TooLarge(f"the value is larger than the limit of {self.limit / MB:g} MB")

    def write(self, value: Any, depth: int) -> None:
        kind = type(value)
        if kind is np.ndarray and value.dtype.kind in "fibucSUmM":
            self._array(ARRAY, value)
        elif kind is np.float64 or kind is float:
            self.chunks.append(AS_FLOAT.pack(FLOAT if kind is float else FLOAT64, value))
        elif kind is int and -(2**63) <= value < 2**63:
            self.chunks.append(AS_INT.pack(INT, value))
        elif kind is str:
            self._bytes(TEXT, value.encode("utf-8", "surrogatepass"))
        elif kind is tuple:
            self._items(TUPLE, value, depth)
        elif value is None or kind is bool:
            self.chunks.append(CONSTANT_TAGS[value])
        elif kind is list and len(value) >= PACK_FROM and (layout := packing.layout_of(value)) is not None:
            array = np.array(value)
            self.spend(packing.items_in(array, layout) * ITEM_BYTES)
            self._array(PACKED + layout, array)
        elif kind is list:
            self._items(LIST, value, depth)
        elif kind is dict:
            self._items(DICT, list(kinds.flat(value)), depth)
        elif kind is int:
            self._bytes(LONG, value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True))
        elif kind is bytes:
            self._bytes(BYTES, value)
        elif kind in kinds.NUMPY_SCALARS:
            self._array(SCALAR, np.asarray(value))
        else:
            name, parts = kinds.take_apart(value) or self.lend(value)
            self.spend(kinds.implied_bytes(value))
            self._items(PARTS, (name, *parts), depth)

    def _bytes(self, tag: int, content: bytes) -> None:
        self.spend(len(content))
        self.raw_bytes += len(content)
        self.chunks += (COUNTED.pack(tag, len(content)), content)

    def _array(self, tag: int, array: Array) -> None:
        self.spend(array.nbytes)  # before the copy: a broadcast view can stand for terabytes
        self.raw_bytes += array.nbytes
        self.chunks += (_array_header(tag, array.dtype, array.shape), array.tobytes())

    def _items(self, tag: int, items: Sequence[Any], depth: int) -> None:
        if depth == MAX_DEPTH:
            raise TooLarge(f"the value holds itself, or is nested more than {MAX_DEPTH} deep")
        self.spend(len(items) * ITEM_BYTES)
        self.chunks.append(COUNTED.pack(tag, len(items)))
        for item in items:
            self.write(item, depth + 1)


@lru_cache(maxsize=256)
def _array_header(tag: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    layout = " ".join([dtype.str, *map(str, shape)]).encode()
    return COUNTED.pack(tag, len(layout)) + layout


@lru_cache(maxsize=256)
def _array_layout(layout: bytes) -> tuple[np.dtype[Any], tuple[int, ...], int]:
    """The dtype, the shape, and the number of bytes."""
    name, *lengths = layout.decode().split()
    shape = tuple(map(int, lengths))
    if not RAW_DTYPE.fullmatch(name) or min(shape, default=0) < 0:
        raise ValueError("not an array")
    dtype = np.dtype(name)
    size = math.prod(shape) * dtype.itemsize
    if size == 0 and math.prod(filter(None, shape)) > kinds.MAX_IMPLIED:
        raise ValueError("an empty array that would take for ever to loop over")
    return dtype, shape, size


class _Reader:
    __slots__ = ("borrow", "data", "position", "room", "watch")

    def __init__(self, data: bytes, borrow: Borrow, room: float, watch: Callable[[], None] | None) -> None:
        self.data, self.borrow, self.room, self.watch = data, borrow, room, watch
        self.position = 0

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge

    def read(self, depth: int) -> Any:
        start = self.position
        tag = self.data[start]
        if tag <= FALSE:
            self.position = start + 1
            return CONSTANTS[tag]
        if tag in NUMBERS:
            self.position = start + AS_INT.size
            number = NUMBERS[tag].unpack_from(self.data, start)[1]
            return np.float64(number) if tag == FLOAT64 else number
        self.position = start + COUNTED.size
        count = COUNTED.unpack_from(self.data, start)[1]
        if tag == TEXT:
            return self._take(count).decode("utf-8", "surrogatepass")
        if tag == ARRAY:
            return self._array(count)
        if tag == TUPLE:
            return tuple(self._items(count, depth))
        if tag == LIST:
            return list(self._items(count, depth))
        if tag == DICT:
            return dict(kinds.pairs(self._items(count, depth)))
        if tag == BYTES:
            return self._take(count)
        if tag == PARTS:
            return self._from_parts(self._items(count, depth))
        if tag == SCALAR:
            return self._array(count).reshape(())[()]
        if tag >= PACKED:
            array = self._array(count)
            self.spend(packing.items_in(array, tag - PACKED) * ITEM_BYTES)
            return packing.unpack(array, tag - PACKED)
        if tag == LONG:
            return int.from_bytes(self._take(count), "little", signed=True)
        raise ValueError("no such tag")

    def _take(self, size: int) -> bytes:
        start = self.position
        self.position += size
        if self.position > len(self.data):
            raise ValueError("cut short")
        return self.data[start : self.position]

    def _array(self, layout_size: int) -> Array:
        if layout_size > 1000:
            raise ValueError("not an array")
        dtype, shape, size = _array_layout(self._take(layout_size))
        content = bytearray(self._take(size))
        if dtype.kind == "b" and content.translate(None, b"\0\1"):
            raise ValueError("a boolean that is neither true nor false")
        if dtype.kind == "U" and np.frombuffer(content, f"{dtype.str[0]}u4").max(initial=0) > 0x10FFFF:
            raise ValueError("not text")
        return np.ndarray(shape, dtype, content)

    def _items(self, count: int, depth: int) -> Iterator[Any]:
        if depth == MAX_DEPTH:
            raise TooLarge
        self.spend(count * ITEM_BYTES)
        for number in range(1, count + 1):
            yield self.read(depth + 1)
            if self.watch and number % 64 == 0:
                self.watch()

    def _from_parts(self, parts: Iterator[Any]) -> Any:
        name = next(parts)
        build = kinds.builder(name)
        value = build(parts) if build else self.borrow(name, parts)
        for _ in parts:
            raise ValueError("too many parts")
        self.spend(kinds.implied_bytes(value))
        return value
