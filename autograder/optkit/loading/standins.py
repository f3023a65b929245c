"""Stand-ins for what only shows things to a person. They make a plot inside a loop cost nothing."""

import dis
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

PRESENTATION = {"matplotlib", "mpl_toolkits", "seaborn", "plotly", "IPython", "ipywidgets", "optkit", "otter"}
COMPUTATION = {"matplotlib.path", "matplotlib.tri", "matplotlib.mlab", "matplotlib.transforms", "matplotlib.bezier"}


class Inert:
    """Takes any call, attribute, index or arithmetic, and does nothing."""

    __all__ = ("figure", "subplots", "plot", "scatter", "semilogy", "show", "title", "xlabel", "ylabel", "legend",
               "grid", "display", "clear_output")  # fmt: skip
    __array_ufunc__ = None  # so that NumPy leaves arithmetic with it to the methods below

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        pass

    def __iter__(self) -> Iterator["Inert"]:
        """As many items as the caller unpacks, as in `figure, (left, right) = plt.subplots(1, 2)`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * (count if operation == dis.opmap["UNPACK_SEQUENCE"] else 1))

    def __exit__(self, kind: object, *_: object) -> bool:
        return kind is NotImplementedError  # as `when_ready` does

    def __mro_entries__(self, bases: object) -> tuple[()]:
        return ()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """As a decorator, such as ipywidgets' `interact`, it leaves the function as it is."""
        is_decorating = len(args) == 1 and isinstance(args[0], FunctionType)
        return args[0] if is_decorating else self

    def __len__(self) -> int:
        return 1

    def _itself(self, *_: Any, **__: Any) -> "Inert":
        return self

    __getitem__ = __setitem__ = __enter__ = __neg__ = _itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _itself


INERT = Inert()


def stands_in_for(module: str) -> bool:
    if module in COMPUTATION:
        return False
    return module.partition(".")[0] in PRESENTATION or module.startswith("google.colab")
