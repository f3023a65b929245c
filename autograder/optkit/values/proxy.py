"""Stand-ins for objects that stay in the other process."""

import inspect
import numbers
import operator
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType, GeneratorType
from typing import Any

import numpy as np

Perform = Callable[[str, "Proxy", tuple[Any, ...], dict[str, Any]], Any]
CONTAINERS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, dict, set, frozenset)}


def as_data(value: Any) -> Any:
    """The numbers in an object that is not data itself, such as a tensor or a list of the student's own class."""
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if hasattr(type(value), "__array__") and (array := np.asarray(value)).dtype != object:
        return array
    raise TypeError(f"a {type(value).__name__} is not made of numbers")


def _contents(container: Any) -> Any:
    """An instance of a subclass of a container, as the plain container."""
    return next(base(container) for base in CONTAINERS.values() if isinstance(container, base))


def _defaults(function: Any) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    return {name: each.default for name, each in parameters.items() if each.default is not each.empty}


# What may be asked of the object. It is never asked for its truth, or to compare itself with data.
PROTOCOLS: dict[str, Callable[..., Any]] = {
    "call": operator.call,
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    "delitem": operator.delitem,
    "iter": iter,
    "next": next,
    "len": len,
    "float": float,
    "neg": operator.neg,
    "enter": lambda target: target.__enter__(),
    "exit": lambda target, *_: target.__exit__(None, None, None),
}
ARITHMETIC = {name: getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "matmul", "pow")}
REFLECTED = {f"r{name}": lambda a, b, apply=apply: apply(b, a) for name, apply in ARITHMETIC.items()}
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")}
OPTIONAL = PROTOCOLS | ARITHMETIC | REFLECTED  # a proxy has those that its object has
OPERATIONS: dict[str, Callable[..., Any]] = {
    **OPTIONAL,
    **COMPARISONS,
    "contents": _contents,
    "get": lambda target: target,
    "getattr": getattr,
    "setattr": setattr,
    "isinstance": lambda kind, value: isinstance(value, kind),
    "str": str,
    "repr": repr,
    "data": as_data,
    "defaults": _defaults,
}


class Proxy:
    """Can be called, indexed and iterated over like its object, and has its attributes. It equals no data."""

    __slots__ = ("_handle", "_label", "_perform")
    __array_ufunc__ = None
    _handle: int
    _label: str  # what to call it in feedback
    _perform: Perform

    def __init__(self, perform: Perform, handle: int, label: str) -> None:
        for slot, value in zip(Proxy.__slots__, (handle, label, perform), strict=True):
            object.__setattr__(self, slot, value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__array"):  # NumPy would take the answer for an address in this process
            raise AttributeError(name)
        return self._perform("getattr", self, (name,), {})

    def __setattr__(self, name: str, value: Any) -> None:
        self._perform("setattr", self, (name, value), {})

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        data = self._perform("data", self, (), {})
        if is_proxy(data):
            raise TypeError(f"{self._label} is not made of numbers")
        return np.array(data, dtype)

    def __instancecheck__(self, value: Any) -> bool:
        return is_proxy(value) and self._perform("isinstance", self, (value,), {}) is True

    def __str__(self) -> str:
        return str.__str__(self._perform("str", self, (), {}))

    def __repr__(self) -> str:
        return str.__str__(self._perform("repr", self, (), {}))

    def _compare(self, operation: str, other: Any) -> Any:
        """Only the student's own objects are compared by their code, which so learns nothing that is expected."""
        if not is_proxy(other):
            return False if operation == "eq" else NotImplemented
        verdict = self._perform(operation, self, (other,), {})
        return verdict is True or verdict is np.True_

    def __eq__(self, other: object) -> Any:
        return self._compare("eq", other)

    def __lt__(self, other: object) -> Any:
        return self._compare("lt", other)

    def __le__(self, other: object) -> Any:
        return self._compare("le", other)

    def __gt__(self, other: object) -> Any:
        return self._compare("gt", other)

    def __ge__(self, other: object) -> Any:
        return self._compare("ge", other)

    def __bool__(self) -> bool:
        return False

    def __hash__(self) -> int:
        return self._handle

    def __deepcopy__(self, memo: object) -> "Proxy":
        return self


class Container(Proxy):
    """For a student's subclass of a list, tuple, dict or set. Against data, a copy of its contents speaks for it."""

    __slots__ = ()

    def _contents(self) -> Any:
        contents = self._perform("contents", self, (), {})
        return contents if type(contents) in CONTAINERS.values() else None

    def _compare(self, operation: str, other: Any) -> Any:
        if is_proxy(other) or (contents := self._contents()) is None:
            return super()._compare(operation, other)
        return COMPARISONS[operation](contents, other)

    def __bool__(self) -> bool:
        return bool(self._contents())


def is_proxy(value: Any) -> bool:
    return issubclass(type(value), Proxy)


def label_of(proxy: Proxy) -> str:
    return proxy._label


@lru_cache(maxsize=256)
def abilities(kind: type) -> str:
    """The optional operations that objects of this type have, and the container that it is a subclass of."""
    operations = [name for name in OPTIONAL if any(f"__{name}__" in vars(base) for base in kind.__mro__)]
    return " ".join(operations + [name for name, base in CONTAINERS.items() if issubclass(kind, base)])


@lru_cache(maxsize=256)
def proxy_type(name: str, able: str) -> type[Proxy]:
    """Named after the object's type and with its abilities, so that Python's own errors read as they would there."""
    members: dict[str, Any] = {"__slots__": ()}
    for operation in OPTIONAL.keys() & able.split():
        members[f"__{operation}__"] = _forwarder(operation)
    if name == "generator":  # for inspect.isgenerator
        members["__class__"] = GeneratorType
    for container in CONTAINERS.keys() & able.split():
        return type(name, (Container,), members | {"__class__": CONTAINERS[container]})  # for isinstance
    return type(name, (Proxy,), members)


def _forwarder(operation: str) -> FunctionType:
    def forward(self: Proxy, /, *args: Any, **kwargs: Any) -> Any:
        return self._perform(operation, self, args, kwargs)

    def leave(self: Proxy, *_: Any) -> None:  # it may not swallow a failed assertion
        forward(self)

    def calculate(self: Proxy, other: Any) -> Any:
        # In `got - expected`, the object would be told what is expected, and could report a difference of 0.
        harmless = is_proxy(other) or (type(other) in (int, float) and "sub" not in operation)
        result = forward(self, other) if harmless else None
        return result if is_proxy(result) or is_proxy(other) else NotImplemented

    chosen: Any = leave if operation == "exit" else forward if operation in PROTOCOLS else calculate
    method: FunctionType = chosen
    return method
