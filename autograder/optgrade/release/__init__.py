"""What leaves the course folder: stubs, the student bundle, and the packages for otter and nbgrader."""
