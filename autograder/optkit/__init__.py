"""The checking kit. It ships to students, so it needs only NumPy and pytest, and holds nothing secret.

Lessons import from `optkit.student`, and checks from `optkit.checks`.
"""

MANIFEST = "checks/assignment.json"  # in a student's folder: points, limits, the given code and the hints
