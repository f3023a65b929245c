"""Pictures for the feedback page."""

import numpy as np

from optkit.checks import Picture, contours, frame_around, layer


def paths(run, path):
    """The student's path beside a right one: on the level lines if it is in the plane, and by its gradients.

    Two paths that look the same would belie the text, which says that they differ, so those are not drawn.
    """
    if (
        path.shape == run.expected.shape
        and np.abs(path - run.expected).max() < 0.01 * np.ptp(run.expected, axis=0).max()
    ):
        return []
    return [_on_contours(run, path), _convergence(run, path)] if path.shape[1] == 2 else [_convergence(run, path)]


def values(run, path):
    """f along the student's path, with the steps that raise it. The gradient may well shrink while f grows."""
    curve = np.column_stack([np.arange(len(path)), run.cost.f(path)])
    rising = np.flatnonzero(np.diff(curve[:, 1]) > 0)
    if not (len(rising) and np.isfinite(curve).all()):
        return []
    shown = curve[: rising[0] + 2]
    layers = [
        layer("lines", "yours", "your path", shown),
        layer("lines", "wrong", f"step {rising[0] + 1}, which raises f", shown[-2:]),
    ]
    return [Picture("f along your path", layers, frame_around(shown, margin=0.05), "step", "f")]


def _on_contours(run, path):
    span = np.ptp(run.expected, axis=0).max()
    nearby = path[np.abs(path - run.theta0).max(axis=1) <= 3 * span]  # a runaway path must not set the scale
    frame = frame_around(run.expected, nearby)
    layers = [
        contours(lambda grid: np.nan_to_num(run.cost.f(np.moveaxis(grid, 0, -1))), frame),
        layer("lines", "expected", "a right path", run.expected),
        layer("lines", "yours", "your path", path),
        layer("dots", "given", "theta0", run.theta0),
    ]
    return Picture("The path on the level lines of f", layers, frame, "θ₀", "θ₁")


def _convergence(run, path):
    yours, expected = (
        np.column_stack([np.arange(len(rows)), np.log10(np.nan_to_num(run.gradient_norms(rows)).clip(1e-16, 1e16))])
        for rows in (path, run.expected)
    )
    last = max(len(yours), len(expected)) - 1
    level = np.log10(max(run.tol, 1e-16))
    tol = [[0, level], [last, level]]
    layers = [
        layer("lines", "given", "tol", tol),
        layer("lines", "yours", "your path", yours),
        layer("lines", "expected", "a right path", expected),  # dashed, and on top, so that both show where they agree
    ]
    frame = frame_around(yours, expected, tol, margin=0.04)
    return Picture("Convergence", layers, frame, "step", "‖gradient‖₂", log_y=True)


def line_search(ray, step):
    """f along the ray with Armijo's bound, near the right step."""
    steps = np.linspace(0, 1.3 * ray.step / ray.rho, 80)
    curve = np.column_stack([steps, [ray.change(s) for s in steps]])
    layers = [
        layer("lines", "given", "change in f", curve),
        layer("lines", "background", "Armijo's bound", np.column_stack([steps, ray.bound(steps)])),
        layer("dots", "expected", "first acceptable step", [ray.step, ray.change(ray.step)]),
        layer("dots", "yours", "your step", [step, ray.change(step)]),
    ]
    frame = frame_around(curve[np.isfinite(curve[:, 1])], margin=0.05)
    return [Picture("Along the direction d", layers, frame, "step s", "f(θ + s d) − f(θ)")]
