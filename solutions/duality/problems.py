"""The term's instances, as the hidden checks' arguments."""

from properties import Ball, Projection, RobustBall

__all__ = ["Ball", "Projection", "RobustBall", "draw"]  # the term file names its instances' classes


def draw(rng):
    """Solves are nearly all that grading costs, so the instances are few, and each is there for several reasons.

    The first of each kind is in the plane, to be drawn. Some share their shapes with each other or with the
    lesson's 20 addresses, and some differ only in c or C: that shows up state that is kept between calls.
    """
    from sampling import Sampler  # it imports CVXPY, which grading has no need of

    sample = Sampler(rng)

    corner = sample.projection(walls=5, dimension=2, prices=[0.7, 1.5])
    polytopes = [
        corner,
        sample.far_projection(walls=5, dimension=2, prices=[2.8], scale=10),
        sample.projection(walls=4, dimension=6, prices=[0.04, 0.5, 1.1]),
        sample.projection_in_integers(),
    ]
    clouds = [
        sample.hard_ball(points=7, dimension=2, support=3),
        sample.hard_ball(points=7, dimension=2, support=2, small=True),
        sample.hard_ball(points=26, dimension=3, support=4, integers=True),
        sample.hard_ball(points=4, dimension=6, support=3),
        sample.hard_ball(points=6, dimension=6, support=5),
    ]
    fined, hard_limit = sample.soft_ball_and_hard_limit(points=20, C=(0.21, 0.24))
    barely_fined = sample.soft_ball(points=8, dimension=8, C=(1.005 / 8, 1.006 / 8), small=True)  # 1/8 is exact
    soft_balls = [
        fined,
        hard_limit,
        sample.soft_ball(points=24, dimension=3, C=(0.13, 0.14), integers=True),
        sample.soft_ball(points=5, dimension=7, C=(0.28, 0.32), narrow_miss=True),
        barely_fined,
    ]
    narrow_miss, spotless = sample.robust_ball_and_hard_limit(points=20)
    tainted = [
        narrow_miss,
        sample.robust_ball(points=32, dimension=3, C=(0.17, 0.19), integers=True),
        sample.robust_ball_with_narrow_miss(points=6, dimension=7, C=(0.35, 0.4)),
    ]
    return {
        "polytope": polytopes,
        "interior": [sample.point_inside(corner)],
        "far_off": [sample.far_projection(walls=3, dimension=3, prices=[0.8, 1.5], scale=1000)],
        "cloud": clouds,
        "lone_point": [sample.single_point(dimension=4)],
        "fined": soft_balls,
        "barely_fined": [barely_fined],
        "free_radius": [sample.soft_ball_with_free_radius(9, 2, 4), sample.soft_ball_with_free_radius(6, 3, 2)],
        "tainted": tainted,
        "by_a_hair": [sample.robust_ball_missed_by_a_hair(points) for points in (7, 9)],
        "spotless": [spotless],
    }
