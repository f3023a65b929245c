"""Made-up answers to `descent` that were written independently, and disguised copies of them.

Each student has habits (how to take a norm, copy a point, write a loop) and keeps to them, as people do. Common
habits are the likelier, so many answers are alike without being copies. None of this is graded.
"""

import ast
import random
from textwrap import indent

NAMES = {
    "x": ["theta", "theta", "x", "point", "current", "w"],
    "path": ["path", "path", "history", "trajectory", "points", "iterates"],
    "g": ["g", "g", "grad_value", "gradient", "slope"],
    "v": ["v", "velocity", "m"],
}
HABITS = {
    "start": ["np.array(theta0, dtype=float)", "theta0.copy()", "np.asarray(theta0, float)", "theta0.astype(float)"],
    "norm": ["np.linalg.norm({0})", "np.sqrt({0} @ {0})", "np.sqrt(np.sum({0} ** 2))", "np.dot({0}, {0}) ** 0.5"],
    "dot": ["{0} @ {1}", "np.dot({0}, {1})", "{0}.dot({1})", "np.sum({0} * {1})"],
    "keep": ["{path}.append({x})", "{path}.append({x}.copy())", "{path} += [{x}]", "{path}.append(np.copy({x}))"],
    "result": ["np.array({path})", "np.vstack({path})", "{path}", "np.stack({path})"],
    "zeros": ["np.zeros_like({0})", "np.zeros(len({0}))", "np.zeros({0}.shape)"],
    "unpack": ["x, y = theta", "x = theta[0]\ny = theta[1]", "x, y = theta[0], theta[1]"],
    "square": ["x**2", "x * x"],
    "loop": [
        "for _ in range(max_iter):\n    {g} = grad_f({x})\n    if {norm} <= tol:\n        break\n{step}",
        "for k in range(max_iter):\n    {g} = grad_f({x})\n    if {norm} <= tol:\n        return {result}\n{step}",
        "k = 0\n{g} = grad_f({x})\nwhile k < max_iter and {norm} > tol:\n{step}\n    {g} = grad_f({x})\n    k += 1",
        "while len({path}) <= max_iter:\n    {g} = grad_f({x})\n    if {norm} <= tol:\n        break\n{step}",
    ],
}
ANSWERS = {
    "grad(theta, a=1.0, b=100.0)": [
        "{unpack}\nreturn np.array([-2 * (a - x) - 4 * b * x * (y - {square}), 2 * b * (y - {square})])",
        "{unpack}\ndx = -2 * (a - x) - 4 * b * x * (y - {square})\ndy = 2 * b * (y - {square})\n"
        "return np.array([dx, dy])",
        "{unpack}\nr = y - {square}\nreturn np.array([2 * (x - a) - 4 * b * x * r, 2 * b * r])",
        "{unpack}\nreturn np.array([4 * b * x**3 - 4 * b * x * y + 2 * x - 2 * a, 2 * b * y - 2 * b * {square}])",
    ],
    "hessian(theta, a=1.0, b=100.0)": [
        "{unpack}\nreturn np.array([[2 - 4 * b * y + 12 * b * {square}, -4 * b * x], [-4 * b * x, 2 * b]])",
        "{unpack}\nxx = 2 - 4 * b * (y - 3 * {square})\nxy = -4 * b * x\nreturn np.array([[xx, xy], [xy, 2 * b]])",
        "{unpack}\nH = np.zeros((2, 2))\nH[0, 0] = 12 * b * {square} - 4 * b * y + 2\n"
        "H[0, 1] = H[1, 0] = -4 * b * x\nH[1, 1] = 2 * b\nreturn H",
    ],
    "numerical_grad(f, theta, h=1e-6)": [
        "out = np.zeros(len(theta))\nfor i in range(len(theta)):\n    e = np.zeros(len(theta))\n    e[i] = h\n"
        "    out[i] = (f(theta + e) - f(theta - e)) / (2 * h)\nreturn out",
        "return np.array([(f(theta + h * e) - f(theta - h * e)) / (2 * h) for e in np.eye(len(theta))])",
        "out = []\nfor i in range(theta.size):\n    up, down = theta.astype(float), theta.astype(float)\n"
        "    up[i] += h\n    down[i] -= h\n    out.append((f(up) - f(down)) / (2 * h))\nreturn np.array(out)",
    ],
    "armijo(f, theta, d, g, alpha=1.0, rho=0.5, c=1e-4)": [
        "if {slope} >= 0:\n    raise ValueError('uphill')\n"
        "while not f(theta + alpha * d) <= f(theta) + c * alpha * ({slope}):\n    alpha *= rho\nreturn alpha",
        "m = {slope}\nif m >= 0:\n    raise ValueError('uphill')\nf0 = f(theta)\ns = alpha\nwhile True:\n"
        "    value = f(theta + s * d)\n    if np.isfinite(value) and value <= f0 + c * s * m:\n        return s\n"
        "    s = s * rho",
        "m = {slope}\nif not m < 0:\n    raise ValueError\nfor k in range(200):\n    s = alpha * rho**k\n"
        "    if f(theta + s * d) - f(theta) <= c * s * m:\n        break\nreturn s",
    ],
    "newton_step(g, H)": [
        "return np.linalg.solve(H, -g)",
        "return -np.linalg.solve(H, g)",
        "return -np.linalg.inv(H) @ g",
    ],
}
STEPS = {
    "gradient_descent(f, grad_f, theta0, alpha=None, tol=1e-3, max_iter=20000)": [
        "if alpha is None:\n    s = armijo(f, {x}, -{g}, {g})\nelse:\n    s = alpha\n{x} = {x} - s * {g}",
        "s = armijo(f, {x}, -{g}, {g}) if alpha is None else alpha\n{x} = {x} - s * {g}",
        "d = -{g}\ns = alpha if alpha is not None else armijo(f, {x}, d, {g})\n{x} = {x} + s * d",
    ],
    "newton(grad_f, hess_f, theta0, tol=1e-3, max_iter=100)": [
        "{x} = {x} + newton_step({g}, hess_f({x}))",
        "H = hess_f({x})\nd = newton_step({g}, H)\n{x} = {x} + d",
    ],
    "momentum(grad_f, theta0, alpha=1e-3, beta=0.9, tol=1e-3, max_iter=20000)": [
        "{v} = beta * {v} - alpha * {g}\n{x} = {x} + {v}",
        "{v} = beta * {v} + {g}\n{x} = {x} - alpha * {v}",
    ],
    "damped_newton(f, grad_f, hess_f, theta0, tol=1e-3, max_iter=200)": [
        "H = hess_f({x})\nlow = np.linalg.eigvalsh(H)[0]\n"
        "if low <= 0:\n    H = H + ({margin} - low) * np.eye(len({x}))\n"
        "d = newton_step({g}, H)\n{x} = {x} + armijo(f, {x}, d, {g}) * d",
        "H = hess_f({x})\nlam = max(0, {margin} - np.min(np.linalg.eigvals(H)))\n"
        "d = newton_step({g}, H + lam * np.eye(len({g})))\ns = armijo(f, {x}, d, {g})\n{x} = {x} + s * d",
        "H = hess_f({x})\nlam = 0\nwhile np.linalg.eigvalsh(H + lam * np.eye(len(H))).min() <= 0:\n"
        "    lam = max(2 * lam, {margin})\nd = newton_step({g}, H + lam * np.eye(len(H)))\n"
        "{x} = {x} + armijo(f, {x}, d, {g}) * d",
    ],
}


def independent(rng: random.Random) -> dict[str, str]:
    """One student's answers, by exercise."""

    def pick(options: list[str]) -> str:
        return rng.choices(options, [1 / rank for rank in range(1, len(options) + 1)])[0]

    words = {role: rng.choice(names) for role, names in NAMES.items()}
    habit = {name: pick(options) for name, options in HABITS.items()}
    words |= {"unpack": habit["unpack"], "square": habit["square"], "margin": pick(["1e-3", "1e-6", "0.1", "1e-8"])}
    words |= {"slope": habit["dot"].format("g", "d"), "norm": habit["norm"].format(words["g"])}
    words["result"] = habit["result"].format(**words)
    bodies = {head: pick(options).format(**words) for head, options in ANSWERS.items()}
    for head, options in STEPS.items():
        step = indent(f"{pick(options)}\n{habit['keep']}".format(**words), "    ")
        start = [f"{words['x']} = {habit['start']}", f"{words['path']} = [{words['x']}]"]
        start += [f"{words['v']} = {habit['zeros'].format(words['x'])}"] if head.startswith("momentum") else []
        bodies[head] = "\n".join([*start, habit["loop"].format(step=step, **words), f"return {words['result']}"])
    return {head.partition("(")[0]: f"def {head}:\n{indent(body, '    ')}" for head, body in bodies.items()}


def disguised(answer: str, rng: random.Random, *, rewrite: bool) -> str:
    """With other names, order and comments. `rewrite` also turns sums around, adds steps and adds idle lines."""
    function = ast.parse(answer).body[0]
    nodes = list(ast.walk(function))
    arguments = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local = sorted({node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)})
    renamed = {name: f"{rng.choice(['my', 'tmp', 'val'])}_{n}" for n, name in enumerate(local) if name not in arguments}
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = renamed.get(node.id, node.id)
        elif rewrite and isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult) and rng.random() < 0.5:
            node.left, node.right = node.right, node.left
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.For | ast.While):
            node.body = _rewritten(_reordered(node.body), rng) if rewrite else _reordered(node.body)
    lines = ast.unparse(ast.fix_missing_locations(function)).split("\n")
    return "\n".join(f"{line}  # step {n}" if rng.random() < 0.3 else line for n, line in enumerate(lines))


def _reordered(body: list[ast.stmt]) -> list[ast.stmt]:
    """Neighbouring assignments change places where neither needs the other."""

    def names(node: ast.AST) -> set[str]:
        return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}

    for index in range(len(body) - 1):
        one, other = body[index : index + 2]
        assigns = isinstance(one, ast.Assign) and isinstance(other, ast.Assign)
        if assigns and not (names(one.targets[0]) & names(other) or names(other.targets[0]) & names(one)):
            body[index : index + 2] = other, one
    return body


def _rewritten(body: list[ast.stmt], rng: random.Random) -> list[ast.stmt]:
    longer = []
    for node in body:
        if isinstance(node, ast.Assign | ast.Return) and rng.random() < 0.2:
            longer.append(ast.Assign([ast.Name("result", ast.Store())], node.value))
            node.value = ast.Name("result", ast.Load())
        if rng.random() < 0.1:
            longer += ast.parse(f"unused = {rng.randrange(100)} * 2").body
        longer.append(node)
    return longer
