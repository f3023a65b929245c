"""Stand-ins for what only shows things to a person. They make a plot inside a loop cost nothing."""

import dis
import sys
from collections.abc import Iterator
from typing import Any

PRESENTATION = {"matplotlib", "mpl_toolkits", "seaborn", "plotly", "IPython", "ipywidgets", "optkit", "otter"}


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

    def __exit__(self, *_: object) -> None:
        pass

    def __len__(self) -> int:
        return 1

    def _itself(self, *_: Any, **__: Any) -> "Inert":
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = __neg__ = _itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _itself


INERT = Inert()


def stands_in_for(module: str) -> bool:
    return module.partition(".")[0] in PRESENTATION or module.startswith("google.colab")
