"""What passes between a check and a student's code: data as an exact copy, and anything else behind a proxy."""

from optkit.values.display import Array, capital, show

__all__ = ["Array", "capital", "show"]
