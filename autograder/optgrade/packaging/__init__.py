"""An assignment packaged for students, otter and nbgrader, each with its way back into our grader."""
