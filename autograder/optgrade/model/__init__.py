"""The plain records that all other layers share, and grading.yml."""
