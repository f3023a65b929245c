"""Marks on an LMS's scale."""


def scaled(total: float, out_of: float, maximum: float) -> float:
    return round(total * maximum / out_of if out_of else total, 2)


def same_score(one: float | None, other: float | None) -> bool:
    """To the two decimals that every LMS keeps."""
    if one is None or other is None:
        return one is other
    return abs(one - other) < 0.005
