"""The grading engine. It names no exercise: a course's content lives in its solutions/ folder."""
