"""The package for otter and Gradescope, neither of which ever runs student code."""
