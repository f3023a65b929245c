"""Known mistakes: small edits to the master, each with the hint that a student who makes it gets.

An ignored argument, a changed default or input, integers and the plain slips of a stopping rule need no rows here.
"""

from optkit.checks import mistakes_in

LOOP = "for _ in range(max_iter):"
STOP = "np.linalg.norm(g) <= tol"
RETURN = "return np.array(path)"

GRAD = {
    "The inner derivative of a − θ₀ is −1, so the first term's sign flips.": {"-2 * (a - x)": "2 * (a - x)"},
    "The second term also depends on θ₀: the chain rule brings in the derivative of −θ₀², with its sign.": {
        "- 4 * b * x": "+ 4 * b * x"
    },
    "In the derivative by θ₀, one 2 comes from the outer square and another from θ₀². One is missing.": {
        "4 * b * x": "2 * b * x"
    },
    "The inner derivative of θ₁ − θ₀² by θ₀ still contains θ₀. That factor is missing.": {"4 * b * x *": "4 * b *"},
    "The first square, (a − θ₀)², has a derivative too.": {"-2 * (a - x) - 4": "-4"},
    "In the derivative by θ₁, the 2 from the square is missing.": {"2 * b * (y": "b * (y"},
    "This is minus the gradient. The gradient points uphill; the methods supply the minus sign.": {
        "return np": "return -np"
    },
    "Every call fills and returns the same array. Make a new one in each call.": {
        "return np.array(": "out = vars(grad).setdefault('out', np.zeros(2))\n    out[:] = (",
        "x**2)])": "x**2)])\n    return out",
    },
    "The components are swapped: the derivative by θ₀ comes first.": {"x**2)])": "x**2)])[::-1]"},
}

HESSIAN = {
    "In entry [0, 0], the curvature of (a − θ₀)² is missing.": {"2 - 4 * b * y": "-4 * b * y"},
    "Entry [0, 0] needs the product rule: θ₀ occurs both in front of the bracket and inside it.": [
        {"12 * b": "4 * b"},
        {"12 * b": "8 * b"},
    ],
    "Entry [0, 0] may be negative: above the valley's floor the surface curves downwards.": {
        "2 - 4 * b * y + 12 * b * x**2": "abs(2 - 4 * b * y + 12 * b * x**2)"
    },
    "In entry [0, 0], the term with θ₁ has the wrong sign.": {"2 - 4 * b * y": "2 + 4 * b * y"},
    "Entry [0, 0] keeps only products of first derivatives (the Gauss-Newton matrix). The Hessian has more.": {
        "2 - 4 * b * y + 12": "2 + 8"
    },
    "The mixed derivatives have the wrong sign.": {"-4 * b * x], [-4": "4 * b * x], [4"},
    "The mixed derivatives are not zero: the slope in θ₁ changes with θ₀.": {"-4 * b * x], [-4 * b * x": "0], [0"},
    "A Hessian is symmetric: entry [1, 0] must equal entry [0, 1].": {"[-4 * b * x, 2": "[0, 2"},
    "In entry [1, 1], the 2 from the square is missing.": {" 2 * b]]": " b]]"},
    "The Hessian does not depend on a: it drops out with the second derivative.": {"[[2 -": "[[2 * a -"},
}


NEVER_MOVED_BACK = """x, g = 1.0 * theta, 0.0 * theta
    for i in range(len(x)):
        x[i] += h
        front = f(x)
        x[i] -= 2 * h
        g[i] = (front - f(x)) / (2 * h)
    return g"""

NUMERICAL_GRAD = {
    "These are forward differences. Central ones evaluate f on both sides of theta.": {
        "f(theta - nudge)) / (2 * h)": "f(theta)) / h"
    },
    "These are backward differences. Central ones evaluate f on both sides of theta.": {
        "f(theta + nudge)": "f(theta)",
        "(2 * h)": "h",
    },
    "The two points are 2h apart, not h.": {"(2 * h)": "h"},
    "Dividing by 2 and then multiplying by h is not dividing by 2h: the denominator needs brackets.": {
        "(2 * h)": "2 * h"
    },
    "The subtraction is the wrong way round.": {"= h * np.eye": "= -h * np.eye"},
    "The points are moved by h/2. The formula moves them by h, to each side.": {"= h *": "= h / 2 *", "(2 * h)": "h"},
    "The step is scaled by the size of theta. The exercise uses the same h everywhere.": {
        "nudges = h": "h = h * max(1, np.abs(theta).max())\n    nudges = h"
    },
    "This is a formula of higher order. The exercise asks for plain central differences, on two points.": {
        "(f(theta + nudge) - f(theta - nudge)) / (2 * h)": (
            "np.dot([1, -8, 8, -1], [f(theta + k * nudge) for k in (-2, -1, 1, 2)]) / (12 * h)"
        )
    },
    "All coordinates move at once. Each component needs its own coordinate moved, and no other.": {
        "np.eye(len(theta))": "np.ones((len(theta), len(theta)))"
    },
    "Earlier coordinates stay moved while later ones are tried. Start each from theta itself.": [
        {"np.eye": "np.tri"},
        {"nudges = h * np.eye(len(theta))": NEVER_MOVED_BACK},
    ],
    "The code assumes two dimensions. theta may have any length.": {"np.eye(len(theta))": "np.eye(2, len(theta))"},
}

ARMIJO = {
    "d is scaled to length 1. Use it as it is given.": {"slope = g": "d = d / np.linalg.norm(d)\n    slope = g"},
    "A huge value of f is still finite. Test with np.isfinite, and not against a large number.": {
        "np.isfinite(there)": "abs(there) < 1e120"
    },
    "The bound has the wrong sign. gᵀd is already negative, so the term is added.": {"here + c": "here - c"},
    "The bound must shrink with the step: its factor s is missing.": {"c * s * slope": "c * slope"},
    "The bound uses −gᵀg, which is the slope only if d = −g.": {"s * slope": "s * -(g @ g)"},
    "The trials move along −g. They must move along the given d.": {"theta + s * d": "theta - s * g"},
    "The step is shrunk once more after it has been accepted.": {"return s": "return s * rho"},
    "The step is shrunk only once. Go on until a trial passes.": {"s *= rho": "return s * rho"},
    "It returns the new point. The exercise asks for the step length s.": {"return s": "return theta + s * d"},
    "A trial that meets the bound exactly is accepted: the condition has ≤, not <.": {"there <=": "there <"},
    "The condition has no allowance for rounding. A fixed one swamps a cost whose values are small.": {
        "s * slope": "s * slope + 1e-12"
    },
    "A NaN gets through: it is not greater than the bound, and a loop that waits for that ends. Test for finiteness.": {
        "np.isfinite(there) and there <=": "not there >"
    },
    "−∞ is below every bound, but must not be accepted. Test for finiteness, not only for NaN.": {
        "np.isfinite(there)": "not np.isnan(there)"
    },
    "A direction with gᵀd = 0 does not lead downhill either, and must raise ValueError too.": {">= 0": "> 0"},
    "A tiny negative gᵀd still leads downhill. Compare it with 0 itself.": {">= 0": ">= -1e-12"},
    "If gᵀd ≥ 0 it must raise ValueError, and not return a step.": {
        'raise ValueError("d is not a descent direction")': "return 0.0"
    },
    "The exception for gᵀd ≥ 0 must be a ValueError; an assert raises another kind.": {
        "ValueError(": "AssertionError("
    },
    "The search gives up too soon. It must allow at least 100 trials, however small the step gets.": {
        "while True:": "for _ in range(50):",
        "s *= rho": "s *= rho\n    return s",
    },
}

# The four methods share their loop, and so these ways to get it wrong.
PATHS = {
    "The last point is missing from the path: record each point after its step.": {
        RETURN: "return np.array(path[:-1] or path)"
    },
    "It returns only the last point. The exercise asks for the whole path.": {RETURN: "return theta"},
    "Every row is the same array, changed in place. Store a copy, or make a new array at each step.": {
        "theta = theta ": "theta[:] = theta "
    },
    "It stops when the step is short. The rule looks at the gradient.": [
        {STOP: "not g.any() or len(path) > 1 and np.linalg.norm(theta - path[-2]) <= tol"},
        {STOP: f"{STOP} or len(path) > 1 and np.linalg.norm(theta - path[-2]) <= 1e-12"},
    ],
    "It takes one more step after reaching tol: test the gradient at the point where you are, before stepping.": {
        STOP: "not g.any() or len(path) > 1 and np.linalg.norm(grad_f(path[-2])) <= tol"
    },
    "theta0 itself may already be within tol: test it before the first step.": {STOP: f"len(path) > 1 and {STOP}"},
}

SEARCH = "armijo(f, theta, -g, g)"
GRADIENT_DESCENT = {
    "The steps go uphill. Descent moves against the gradient.": {"theta - step": "theta + step"},
    "A given alpha is the step itself, and not the start of a line search.": {
        f"{SEARCH} if alpha is None else alpha": "armijo(f, theta, -g, g, alpha=alpha or 1.0)"
    },
    "A given alpha is ignored: search only if it is None.": {" if alpha is None else alpha": ""},
    "With alpha=None it takes a fixed step. It should call armijo.": {SEARCH: "1e-3"},
    "The search runs only once, and its result is kept as alpha. Search at every step.": {
        "step = a": "step = alpha = a"
    },
    "Each search starts from the previous step, so steps can never grow. Start afresh from armijo's default.": {
        LOOP: f"step = 1.0\n    {LOOP}",
        SEARCH: "armijo(f, theta, -g, g, alpha=step)",
    },
    "The search uses another c than armijo's default.": {SEARCH: "armijo(f, theta, -g, g, c=0.3)"},
    "The search uses another rho than armijo's default.": {SEARCH: "armijo(f, theta, -g, g, rho=0.8)"},
    "armijo is given the gradient as its direction. The direction is minus the gradient.": {"-g, g)": "g, g)"},
    "The direction is scaled to length 1. Use the gradient as it is.": {"step * g": "step * g / np.linalg.norm(g)"},
}

SOLVE = "np.linalg.solve(H, -g)"
NEWTON_STEP = {
    "The minus sign is missing: this solves H d = g.": {"-g)": "g)"},
    "This multiplies by H. The equation has to be solved for d.": {SOLVE: "-H @ g"},
    "Dividing by H works entry by entry, and gives a matrix. Solve the linear system.": {SOLVE: "-g / H"},
    "* multiplies entry by entry. The product of a matrix and a vector is written with @.": {
        SOLVE: "-np.linalg.inv(H) * g"
    },
    "1 / H inverts each entry, and not the matrix. Solve the linear system.": {SOLVE: "-(1 / H) @ g"},
    "Only the diagonal of H is used. The other entries matter too.": {SOLVE: "np.linalg.solve(H * np.eye(len(g)), -g)"},
    "A Cholesky factorisation exists only for positive definite matrices, and H may be indefinite.": {
        SOLVE: "np.linalg.solve(np.linalg.cholesky(H).T, np.linalg.solve(np.linalg.cholesky(H), -g))"
    },
    "Negative eigenvalues are made positive. This exercise solves with H as it is.": {
        f"return {SOLVE}": "w, V = np.linalg.eigh(H)\n    return -V @ (g @ V / np.abs(w))"
    },
    "The direction is turned round when it leads uphill. This exercise solves the equation, wherever that leads.": {
        f"return {SOLVE}": f"d = {SOLVE}\n    return -d if g @ d > 0 else d"
    },
    "Something is added to H's diagonal. H is invertible as it is, and may be tiny.": {
        "(H, -g)": "(H + 1e-8 * np.eye(len(g)), -g)"
    },
    "A pseudo-inverse with a cut-off drops H's small eigenvalues. H is invertible: solve with all of it.": {
        SOLVE: "-np.linalg.pinv(H, rcond=1e-8) @ g"
    },
    "The code assumes two dimensions. H may have any size.": {"(H, -g)": "(H[:2, :2], -g[:2])"},
}

FULL_STEP = "newton_step(g, hess_f(theta))"
NEWTON = {
    "The step is subtracted, but newton_step already holds the minus sign.": {"theta + newton": "theta - newton"},
    "The Hessian is computed only at theta0. It changes from point to point.": {"hess_f(theta)": "hess_f(path[0])"},
    "The steps are shortened. Plain Newton takes each in full.": {FULL_STEP: f"0.5 * {FULL_STEP}"},
    "Long steps are cut back. Plain Newton has no safeguard: it takes the full step, even uphill.": {
        "theta = theta + " + FULL_STEP: f"d = {FULL_STEP}\n        theta = theta + d / max(1, np.linalg.norm(d) / 2)"
    },
    "An indefinite Hessian is damped. That is for damped_newton: here H is used as it is.": {
        "hess_f(theta)": "hess_f(theta) - 2 * min(0, np.linalg.eigvalsh(hess_f(theta))[0]) * np.eye(len(g))"
    },
}

MOMENTUM = {
    "The gradient is added to the velocity. It must be subtracted.": {"- alpha * g": "+ alpha * g"},
    "The gradient is weighted by 1 − β, as in a moving average. This rule has no such factor.": {
        "alpha * g": "(1 - beta) * alpha * g"
    },
    "This is Nesterov's rule, with the gradient at a point ahead. Take it at θ itself.": {
        "alpha * g": "alpha * grad_f(theta + beta * velocity)"
    },
    "θ moves by the old velocity. Update v first, then θ.": {
        "velocity = beta * velocity - alpha * g": "old, velocity = velocity, beta * velocity - alpha * g",
        "theta + velocity": "theta + old",
    },
    "α is applied twice: it is already in the velocity.": {"theta + velocity": "theta + alpha * velocity"},
    "It stops when the velocity is small. The rule looks at the gradient.": {
        STOP: "np.linalg.norm(beta * velocity - alpha * g) <= tol"
    },
    "The velocity must start at zero.": {"np.zeros(len(theta))": "-alpha * grad_f(theta)"},
    "The velocity is reset when it points uphill. This rule keeps it.": {"beta * v": "beta * (g @ velocity < 0) * v"},
    "beta = 0 is a valid value, and not a missing one.": {"beta * v": "(beta or 0.9) * v"},
    "The velocity lives on from an earlier call. Each call starts at rest.": {
        "np.zeros(len(theta))": "vars(momentum).setdefault(f'v{len(theta)}', np.zeros(len(theta)))",
        "velocity = beta": "velocity[:] = beta",
    },
}

DAMPING = "0.0 if lowest > 1e-8 else 1e-3 - 2 * lowest"
DIRECTION = "newton_step(g, H + damping * np.eye(len(theta)))"
LENGTH = "armijo(f, theta, d, g)"
DAMPED_NEWTON = {
    "Damping alone is not enough: a full step may overshoot, so check that f falls, and shorten it if not.": {
        LENGTH: "1"
    },
    "A fixed λ is too small for some Hessians. Make it depend on H.": {"1e-3 - 2 * lowest": "5.0"},
    "λ only lifts the lowest eigenvalue to 0, which leaves the matrix singular. It needs a margin.": {
        # In H's own axes the zero is exact. Elsewhere rounding decides, which differs between processors.
        f"d = {DIRECTION}": "w, V = np.linalg.eigh(H)\n        d = V @ newton_step(g @ V, np.diag(w - min(0, w[0])))"
    },
    "An eigenvalue of exactly 0 gets no damping, but such a matrix is not positive definite.": {
        "1e-3 - 2 * lowest": "-2 * lowest"
    },
    "It damps even where H is positive definite, which loses Newton's speed. There λ can be 0.": {
        DAMPING: "1 + max(0, -lowest)"
    },
    "λ never comes down again. Once H is positive definite, the damping has to go.": {
        LOOP: f"damping = 0.0\n    {LOOP}",
        DAMPING: f"max(damping, {DAMPING})",
    },
    "Each search starts from the previous length, so full steps never return.": {
        LOOP: f"s = 1.0\n    {LOOP}",
        LENGTH: "(s := armijo(f, theta, d, g, alpha=s))",
    },
    "The full step is never tried, so the error only shrinks by a constant factor.": {"d, g)": "d, g, alpha=0.5)"},
    "A positive diagonal does not make a matrix positive definite. Look at its eigenvalues.": {
        "lowest > 1e-8": "np.diag(H).min() > 0"
    },
    "A positive determinant does not make a matrix positive definite: two eigenvalues may be negative.": {
        "lowest > 1e-8": "np.linalg.det(H) > 0"
    },
    "It damps only if Newton's direction leads uphill. A downhill direction can still lead to a saddle.": {
        "lowest > 1e-8": "lowest and g @ np.linalg.solve(H, g) > 0"
    },
    "λ is added to every entry of H. It belongs on the diagonal only.": {" * np.eye(len(theta))": ""},
    "Each eigenvalue is changed on its own. That is another method: H + λI shifts all by the same λ.": {
        f"d = {DIRECTION}": "w, V = np.linalg.eigh(H)\n        d = -V @ (g @ V / np.maximum(np.abs(w), 1e-8))"
    },
    "Where H is not positive definite it falls back on −g. The direction must come from H + λI there too.": {
        DIRECTION: f"-g if damping else {DIRECTION}"
    },
    "A rejected trial is recorded as a step that stays in place. Try again until f falls, then record.": {
        LENGTH: "(f(theta + d) < f(theta))"
    },
}

INEXACT = "The values are close but not exact, as with finite differences or rounding. Use the exact formula."
ROSENBROCK = "lambda t: (a - t[0]) ** 2 + b * (t[1] - t[0] ** 2) ** 2"
NUDGES = "for e in 1e-4 * np.eye(2)"
WITHOUT_THE_IDEA = {
    "grad": {
        INEXACT: {"x, y = theta": f"f = {ROSENBROCK}\n    return [(f(theta + e) - f(theta - e)) / 2e-4 {NUDGES}]"}
    },
    "hessian": {INEXACT: {"]])": "]]).astype(np.float32)"}},
    "armijo": {
        "This accepts any decrease. The condition asks for more: the fraction c of what the slope promises.": [
            {"<= here + c * s * slope": "< here"},
            {" + c * s * slope": ""},
        ]
    },
    "momentum": {
        "The velocity is forgotten between steps, which leaves plain gradient descent.": {"beta * velocity ": ""}
    },
    "damped_newton": {
        "Its steps are plain Newton's: neither damping nor a test that f falls has any effect on them.": {
            DAMPING: "0.0",
            LENGTH: "1",
        },
        "A line search alone is not enough: where H is not positive definite, add λI to it.": [
            {DAMPING: "0.0"},
            {DAMPING: "0.0", LENGTH: "next((s for s in 0.5 ** np.arange(30) if f(theta + s * d) < f(theta)), 1e-9)"},
        ],
        "Where H is not positive definite it gives up. That is where damping is needed.": {
            DAMPING: "0 * np.linalg.cholesky(H)[0, 0]"
        },
    },
}
SKIPS_ALPHA = {
    "The first trial is alpha itself: shrink only after a trial has failed.": {
        "f(theta), alpha": "f(theta), alpha * rho"
    }
}
CYCLES = {
    "It stops when a point comes round again. Only tol and max_iter end a run.": {
        STOP: f"{STOP} or any(np.array_equal(theta, earlier) for earlier in path[-5:-1])"
    }
}
PACKAGING = {
    "It returns the path together with other things. The exercise asks for the path alone.": {
        RETURN: RETURN + ", len(path) - 1"
    },
    "The path is transposed: each point should be a row.": {RETURN: RETURN + ".T"},
    "The path must begin with theta0.": {RETURN: "return np.array(path[1:] or path)"},
}
METHODS = {"gradient_descent": GRADIENT_DESCENT, "newton": NEWTON, "momentum": MOMENTUM, "damped_newton": DAMPED_NEWTON}

MISTAKES = [
    *mistakes_in("grad", GRAD),
    *mistakes_in("hessian", HESSIAN),
    *mistakes_in("numerical_grad", NUMERICAL_GRAD),
    *mistakes_in("armijo", ARMIJO),
    *mistakes_in("armijo", SKIPS_ALPHA, at_most=80),
    *mistakes_in("newton_step", NEWTON_STEP),
]
for method, table in METHODS.items():
    MISTAKES += mistakes_in(method, table | PATHS)
    MISTAKES += mistakes_in(method, PACKAGING, at_least=50)
for method in ("gradient_descent", "newton", "momentum"):  # damped_newton lowers f, so it has no cycles
    MISTAKES += mistakes_in(method, CYCLES)
for exercise, table in WITHOUT_THE_IDEA.items():
    MISTAKES += mistakes_in(exercise, table, at_most=40)
