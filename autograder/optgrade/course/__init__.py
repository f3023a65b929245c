"""A course folder: its settings, and for each assignment the master, the checks and the term's instances."""
