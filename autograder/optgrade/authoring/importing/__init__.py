"""Assignments that were written for nbgrader or otter, converted into a folder of solutions/."""
