"""Made-up notebooks that combine what students do around their answers to `mean` and `variance`.

Many of them break their own answers. Only a real kernel says which, so nothing here does.
"""

import random
from textwrap import indent

# Cells that leave the number 1 somewhere, and the expression that reads it.
CONSTANTS = [
    ([], "1"),
    (["K = 1"], "K"),
    (["K = 0", "K += 1"], "K"),
    (["K = {'k': 0}", "same = K", "same['k'] = 1"], "K['k']"),
    (["K = [0]", "def put(value, box):\n    box[0] = value", "put(1, K)"], "K[0]"),
    (["K = np.zeros(2)", "view = K[1:]", "view += 1"], "K[1]"),
    (["K = []", "add = K.append", "add(1)"], "K[0]"),
    (["K = []", "_ = [K.append(n) for n in (1, 2)]"], "K[0]"),
    (["K = np.zeros(1)", "np.add(K, 1, K)"], "K[0]"),
    (["K = [0]", "for box in [K]:\n    box[0] = 1"], "K[0]"),
    (["def setup():\n    global K\n    K = 1\n    return 'done'", "status = setup()"], "K"),
    (["class Config:\n    k = 0", "alias = Config", "alias.k = 1"], "Config.k"),
    (
        [
            "from dataclasses import dataclass\nfrom typing import ClassVar",
            "@dataclass\nclass Box:\n    seen: ClassVar[list] = []\n    k: int = 1",
        ],
        "Box().k",
    ),
    (["import enum", "class Kind(enum.IntEnum):\n    ONE = 1"], "Kind.ONE"),
    (["from typing import NamedTuple", "class Pair(NamedTuple):\n    a: int\n    b: int = 1"], "Pair(0).b"),
    (["import pickle", "class Kept:\n    k = 1", "K = pickle.loads(pickle.dumps(Kept()))"], "K.k"),
    (["K = 1", "K, other = 2, 1 / 0"], "K"),
    (["K = 1\n1 / 0\nK = 2"], "K"),
    (["K = 1", "K = 2\ndef broken(:\n    pass"], "K"),
    (["K = 1", "K = not_yet", "not_yet = 2"], "K"),
    (["K = 1", "%%timeit -n1 -r1\nK = 2"], "K"),
    (["K = 1", "%%no_such_magic\nK = 2"], "K"),
    (["K = 0", "if __name__ == '__main__':\n    K = 1"], "K"),
    (["K = 1", "if True:\n    int('x')\n    K = 2"], "K"),
    (["%time K = 1"], "K"),
    (["K = %time 3 - 2"], "K"),
    (["%%capture\nK = 1"], "K"),
    (["%config Completer.use_jedi = False\nmax_iter = 2\nK = int(4\n%max_iter == 0)"], "K"),
    (["!echo it's fine\ntext = '''\n%d\n'''\nK = len(text % 0) - 2"], "K"),
    (["%pylab inline"], "sqrt(ones(1))[0]"),
    (["%pylab inline"], "norm([1.0])"),
    (["%%writefile mine.py\nK = {}\nsame = K\nsame[0] = 1", "import mine"], "mine.K[0]"),
    (["%%writefile mine.py\nK = 1", "%run mine.py"], "K"),
    (["try:\n    import no_such_library\n    K = 2\nexcept ImportError:\n    K = 1"], "K"),
    (["exec('K = 1')"], "K"),
    (["vars()['K'] = 1"], "K"),
    (["import sys", "setattr(sys.modules['__main__'], 'K', 1)"], "K"),
    (["(K := 1)"], "K"),
    (["print(K := 1)"], "K"),
    (["for K in range(2):\n    pass"], "K"),
    (["match [1]:\n    case [K]:\n        pass"], "K"),
    (["with open('k.txt', 'w') as file:\n    file.write('1')", "K = int(open('k.txt').read())"], "K"),
    (["np.save('k.npy', 1)"], "np.load('k.npy')"),
    (["async def later():\n    return 1", "K = await later()"], "K"),
    (
        ["REGISTRY = {}", "def register(f):\n    REGISTRY[0] = f\n    return f", "@register\ndef one():\n    return 1"],
        "REGISTRY[0]()",
    ),
    (
        [
            "class Base:\n    kinds = []\n    def __init_subclass__(cls):\n        Base.kinds.append(cls)",
            "class Child(Base):\n    pass",
        ],
        "len(Base.kinds)",
    ),
    (["def one():\n    return one.k", "one.k = 1"], "one()"),
    (["def K():\n    pass", "K()", "K = 1"], "K"),
    (["def hidden_one():\n    return 1"], "globals()['hidden_one']()"),
    (["ONE = 1"], "eval('ONE')"),
    (["import itertools", "numbers = itertools.count()", "next(numbers)", "K = next(numbers)"], "K"),
    (["import os", "os.environ['K'] = '1'"], "int(os.environ['K'])"),
    (["np.ONE = 1"], "np.ONE"),
    (["    K = 1\n    unused = 2"], "K"),
    (["3 - 2", "K = _"], "K"),
]
RIGHT = {
    "mean": ["np.sum(x) / len(x) * {k}", "{k} * float(np.mean(x))"],
    "variance": ["np.sum((x - mean(x)) ** 2) / (len(x) - {k})", "np.var(x, ddof=int({k}))"],
}
WRONG = {"mean": "np.sum(x)", "variance": "np.var(x)"}
# Ways to define the function {f} that returns {e}.
FORMS = [
    "def {f}(x):\n    return {e}",
    "def {f}(x):\n    return {e}",
    "def {f}(x: np.ndarray) -> float:\n    return {e}",
    "{f} = lambda x: {e}",
    "def my_{f}(x):\n    return {e}\n\n{f} = my_{f}",
    "def helper_{f}(x):\n    return {e}\n\ndef {f}(x):\n    return helper_{f}(x)",
    "class {F}:\n    def __call__(self, x):\n        return {e}\n\n{f} = {F}()",
    "class {F}:\n    @staticmethod\n    def of(x):\n        return {e}\n\n{f} = {F}.of",
    "import functools\n\ndef logged(f):\n    @functools.wraps(f)\n    def inner(*args):\n        print(args)\n"
    "        return f(*args)\n    return inner\n\n@logged\ndef {f}(x):\n    return {e}",
    "import functools\n\n@functools.singledispatch\ndef {f}(x):\n    pass\n\n@{f}.register\n"
    "def _(x: np.ndarray):\n    return {e}",
    "def make():\n    def inner(x):\n        return {e}\n    return inner\n\n{f} = make()",
    "def install():\n    global {f}\n    def {f}(x):\n        return {e}\n\nok = install()",
    "%%time\ndef {f}(x):\n    return {e}",
    "%%capture output\n%precision 3\ndef {f}(x):\n    return {e}",
    "!echo start\ndef {f}(x):\n    return {e}",
    "if True:\n    def {f}(x):\n        return {e}",
    "try:\n    from no_such_library import {f}\nexcept ImportError:\n    def {f}(x):\n        return {e}",
    "def {f}(x):\n    import matplotlib.pyplot as plt\n    plt.close()\n    return {e}",
    "from __future__ import annotations\n\ndef {f}(x: Missing) -> Missing:\n    return {e}",
]
# What else ends up in a notebook, anywhere.
OTHER = [
    "print({f}(np.array([1.0, 2.0, 4.0])))",
    "results = [{f}(np.arange(n + 2)) for n in range(3)]",
    "x = np.linspace(0, 1, 5)\ndisplay(x)",
    "{f} = lambda t: 2 * t",
    "def {f}(t):\n    return t",
    "def {f}(x):\n    raise NotImplementedError()",
    "{f} = {f}(np.arange(4.0))",
    "from statistics import {f}",
    "del {f}",
    "def helper_{f}(x):\n    return 0",
    "def my_{f}(x):\n    return 0",
    "old = {f}\ndef {f}(x):\n    return old(x) + 1",
    "K = 5",
    "K[0] = 7",
    "K.clear()",
    "del K",
    "for K in range(4):\n    pass",
    "np = None",
    "len = 3",
    "sum = 0\nfloat = 1",
    "1 / 0",
    "undefined_name",
    "assert {f}(np.ones(2)) == 7",
    "raise SystemError('stop here')",
    "import no_such_library",
    "data = np.loadtxt('C:/Users/me/data.csv')",
    "def broken(:\n    pass",
    "%no_such_magic",
    "%timeit -n1 -r1 np.ones(2)",
    "%%html\n<b>K = 3</b>",
    "%xdel K",
    "files = !echo a",
    "np.mean?",
    "np.seterr(all='raise')",
    "import warnings\nwarnings.simplefilter('error', RuntimeWarning)",
]
OPENING = "import numpy as np\n\nfrom optkit.student import check, check_saved_file"


def notebook(number: int) -> list[str]:
    """The code cells. Each exercise has at least one `check`."""
    rng = random.Random(number)
    setup, one = rng.choice(CONSTANTS)
    cells = list(setup)
    for name in RIGHT:
        expressions = [rng.choice(RIGHT[name]).format(k=one) if rng.random() < 0.9 else WRONG[name]]
        if rng.random() < 0.25:  # an earlier try, or a later variation
            expressions.insert(rng.randrange(2), WRONG[name])
        for position, expression in enumerate(expressions):
            cells.append(rng.choice(FORMS).format(f=name, F=name.title(), e=expression))
            if position == len(expressions) - 1 or rng.random() < 0.5:
                cells.append(f'check("{name}")')
    for _ in range(rng.randrange(6)):
        place = len(cells) if rng.random() < 0.5 else rng.randrange(len(cells) + 1)
        cells.insert(place, rng.choice(OTHER).format(f=rng.choice(list(RIGHT))))
    for _ in range(rng.randrange(3)):
        _rearrange(cells, rng)
    return [OPENING, *cells]


def _rearrange(cells: list[str], rng: random.Random) -> None:
    place, action = rng.randrange(len(cells) - 1), rng.random()
    if action < 0.5:
        cells[place : place + 2] = [f"{cells[place]}\n{cells[place + 1]}"]
    elif action < 0.7:
        cells.append(cells[place])
    elif action < 0.85:
        cells[place : place + 2] = [cells[place + 1], cells[place]]
    else:
        cells[place] = f"try:\n{indent(cells[place], '    ')}\nexcept Exception as error:\n    print(error)"
