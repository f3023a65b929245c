"""Carrying our marks through otter, Gradescope and nbgrader, none of which ever runs student code."""
