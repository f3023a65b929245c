"""Pictures for the feedback on instances in the plane. Other instances get none."""

from itertools import combinations

import numpy as np

from optkit.checks import Picture, circle, frame_around, layer


def projection_picture(case, t):
    if len(case.c) != 2:
        return []
    frame = _square_frame([case.c, case.t, t.clip(-10, 10)], margin=0.6)
    layers = [
        layer("area", "background", "A t ≤ b", _polygon(case.A, case.b, frame)),
        layer("lines", "expected", "", [case.c, case.t]),
        layer("lines", "yours", "", [case.c, t]),
        layer("dots", "given", "c", case.c),
        layer("dots", "expected", "the nearest point", case.t),
        layer("dots", "yours", "your t", t),
    ]
    return [Picture("Your projection", layers, frame, "t₁", "t₂", same_scale=True)] if _differ(t, case.t) else []


def ball_picture(case, z, r):
    return _balls(case, z, r, belong=case.xi < case.tol)


def robust_picture(case, z, r):
    return _balls(case, z, r, belong=case.kept)


def _balls(case, z, r, belong):
    """Their ball beside the right one, and those of the points that `belong` inside which theirs misses."""
    if len(case.z) != 2 or not _differ([*z, r], [*case.z, case.r]):
        return []
    expected, yours = circle(case.z, case.r), circle(z, r)
    missed = belong & (np.linalg.norm(case.X - z, axis=1) > r + case.tol * (1 + case.r))
    layers = [
        layer("lines", "expected", "the right ball", expected),
        layer("lines", "yours", "your ball", yours),
        layer("dots", "given", "the points", case.X[~missed]),
    ]
    if missed.any():
        layers.append(layer("dots", "wrong", "points that your ball should hold", case.X[missed]))
    return [Picture("Your ball", layers, _square_frame([*case.X, *expected, *yours.clip(-10, 10)]), same_scale=True)]


def _differ(got, expected):
    """Whether a picture could show the difference."""
    return not np.allclose(got, expected, atol=0.02)


def _square_frame(points, margin=0.08):
    low, high = np.min(points, axis=0), np.max(points, axis=0)
    middle, reach = (low + high) / 2, (high - low).max() / 2
    return frame_around([middle - reach, middle + reach], margin=margin)


def _polygon(A, b, frame):
    """The corners, in order, of the part of A t ≤ b that is in the frame."""
    left, right, bottom, top = frame
    A, b = np.vstack([A, [[-1, 0], [1, 0], [0, -1], [0, 1]]]), np.append(b, [-left, right, -bottom, top])
    pairs = [pair for pair in map(list, combinations(range(len(b)), 2)) if abs(np.linalg.det(A[pair])) > 1e-9]
    crossings = np.array([np.linalg.solve(A[pair], b[pair]) for pair in pairs])
    corners = crossings[(crossings @ A.T <= b + 1e-9).all(axis=1)]
    x, y = (corners - corners.mean(axis=0)).T
    return corners[np.argsort(np.arctan2(y, x))]
