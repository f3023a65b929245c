"""The course folder for nbgrader, which never runs student code."""
