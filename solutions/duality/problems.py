"""The term's instances, as the hidden checks' arguments."""

from properties import Ball, Projection, RobustBall

__all__ = ["Ball", "Projection", "RobustBall", "draw"]  # the term file names its instances' classes


def draw(rng):
    """Solves are nearly all that grading costs, so the instances are few, and each is there for several reasons.

    The first of each kind is in the plane, to be drawn. It has the shape of the public diamond, houses or addresses,
    and others share its A or its points: that shows up state that is kept between calls.
    """
    from sampling import Sampler  # it imports CVXPY, which grading has no need of

    sample = Sampler(rng)

    corner, far_off = sample.projection_near_and_far(walls=4, dimension=2, prices=[0.7, 1.5], scale=1000)
    polytopes = [
        corner,
        sample.misleading_projection(walls=7, dimension=8, prices=[0.04, 0.2, 0.5, 0.8, 2.6]),
        sample.projection_in_integers(),
    ]
    clouds = [
        sample.hard_ball(points=18, dimension=2, support=3),
        sample.hard_ball_with_twin_supports(points=22, dimension=4, support=5),
        sample.hard_ball(points=4, dimension=6, support=2, small=True),
    ]
    fined, hard_limit = sample.soft_ball_and_hard_limit(points=20, C=(0.3, 0.3))  # the public C
    barely_fined = sample.small_soft_ball(points=8, dimension=10, C=(1.005 / 8, 1.006 / 8))  # 1/8 is exact
    soft_balls = [
        fined,
        hard_limit,
        sample.soft_ball_with_twin_outliers(points=22, dimension=3, C=(0.13, 0.14)),
        barely_fined,
    ]
    by_a_hair, spotless = sample.robust_ball_and_hard_limit(points=20)
    tainted = [
        by_a_hair,
        sample.robust_ball_with_one_outlier(points=22, dimension=3, C=(0.36, 0.42)),
        sample.robust_ball_with_many_outliers(points=9, dimension=10, C=(0.17, 0.18)),
    ]
    return {
        "polytope": polytopes,
        "interior": [sample.point_inside(corner)],
        "far_off": [far_off],
        "cloud": clouds,
        "lone_point": [sample.single_point(dimension=4)],
        "fined": soft_balls,
        "barely_fined": [barely_fined],
        "free_radius": [sample.soft_ball_with_free_radius(points=7, dimension=7, outside=4)],
        "tainted": tainted,
        "by_a_hair": [by_a_hair],
        "spotless": [spotless],
    }
