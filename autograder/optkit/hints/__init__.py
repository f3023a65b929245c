"""Explaining a failure. A hint never changes a mark."""

FORMAT = 5  # raise it when symptoms or the families change, so that every term file records them again
